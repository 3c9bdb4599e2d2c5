"""Find every copy of a part in a picture. api.py has the stages, and constants.py every threshold."""

from rast_ref.finding.api import UnusableScene, find
from rast_ref.finding.result import Instance, Instances
from rast_ref.finding.template import Template

__all__ = ["Instance", "Instances", "Template", "UnusableScene", "find"]
