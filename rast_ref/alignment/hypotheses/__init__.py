"""Ways to propose poses, one to a module. query.py has the Protocol that they share."""
