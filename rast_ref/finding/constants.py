"""Every number that changes what `find` answers. Lengths are in pixels at the working resolution."""

import math

# The working resolution
WORKING_RADIUS = 64.0  # a larger part is shrunk to this, so that the tolerance is about 1.5% of its radius
SOFT_QUANTILE = 0.75  # of the blurs of the edges: the softer quarter of an outline must be able to match too
SHARP = 1.0  # template pixels: the standard deviation of the blur of a sharp picture, at most
TOLERANCE_PER_BLUR = 3.0  # any further blur makes an edge this many times as wide, and its place as uncertain
LEAST_RADIUS = 18.0  # but no part is shrunk below this, where the tolerance is over 5% of its radius
LEAST_SHRINKING = 0.8  # a zoom nearer to 1 saves too little to pay for resampling
FINAL_RADIUS = 200.0  # a part is shrunk to this for the last fit, which more points would hardly improve

# Edges
TEMPLATE_FAINT = 0.2  # of the template's clear edges: fainter ones may not show in another picture
SCENE_FAINT = 0.06  # of the scene's clear edges: a copy may lie in shadow, and extra edges cost only time
DISTRICT = 200  # the side of the squares in which edges are counted
CROWDED = 0.03  # a square with edges at more than this share of its pixels is slow to search, and fits by chance
LEAST_CONTRAST = 0.12  # so there, edges with less than this share of the strength of the part's may be dropped
PLAIN_STRENGTH = 0.2  # the most that is expected of a part's edges: that of a step over 60% of the grey range
BORDER = 2.0  # smoothing mixes in what lies this far away, which at a template's border is unknown
PLAIN_GROUND = 0.2  # a border that varies by less than this share of the template's contrast is not part of the part
MASK_MARGIN = 2  # template pixels: an edge this near to a mask's boundary lies on it
FEWEST_POINTS = 12  # a shorter outline fits anywhere
THIN_STROKE = 3.5  # the two edges of a line up to 3 pixels wide are at most this far apart
DRAWING_SHARE = 0.8  # a template with this share of its edges on thin lines may be a drawing
INNER_EDGES = 0.6  # a cut-out with fewer edges inside than this, for each on its silhouette, is known by its silhouette

# When a point of the outline counts as seen
TOLERANCE = 1.0  # across the edge: several times the noise of an edge point, and less than a pixel's blur
ANGLE_TOLERANCE = math.radians(20)  # about 3 standard deviations of the direction of a faint or jagged edge

# The search
SEARCH_POINTS = 64  # spread along the outline; their share is within a few percent of the whole outline's
TILE = 640  # the side of the pieces in which a large scene is searched; larger ones fall out of the cache
RESOLUTION = 1.5  # the side of the smallest boxes
FIRST_REACHES = (2.8, 1.4)  # within which points are paired, in the steps of the fit on the search points
LATER_REACHES = (1.4, 1.0)  # and in those of the fit on the whole outline

# Refinement and choice
SAMPLING_MARGIN = 0.1  # a candidate this far below min_share on the search points is not tried on the whole outline
ROBUST_SCALE = 0.7  # of the reach: a point this far from its edge has half the weight
CLOSE_RIVAL = 0.08  # another pose of a copy, with at most this much less share, is tried again in the last fit
SHARP_ENOUGH = 0.7  # the last fit stands if it sees this much of what the first saw
BARELY = 0.1  # a copy with less than this share above min_share must also fit about as closely as the others:
LOOSER = 2.0  # its residual may be this many times theirs,
LOOSE_FIT = 0.3  # or this, which noise alone can give. Edges that are near only by chance give 0.58
PLAINLY_WHOLE = 0.9  # a copy with this share is real even if neighbours, as in a tiling, have the same edges

# Better than chance. Significances are powers of ten
WEIGHT = 0.22  # of a point, before sharing. Set so that the plainest parts meet their false alarms in photographs
SHARING = 0.75  # each of n points on one line has n to minus this power of it: a long line tells a little more
CORNER = 3  # smoothing spreads even a corner over this many points
AS_STRONG = 0.7  # an edge with this share of another's strength could have been taken for it
EXACT_DISTANCE = 0.1  # a point that is nearer to its edge than this,
EXACT_ANGLE = math.radians(4)  # or more nearly parallel, is so by luck, even in a true copy
EXACT_CORRELATION = 0.99  # and likewise for grey values
BESIDE = 1.5  # grey values are compared this far to each side of the outline
SPREAD = 6.0  # a copy may be this much less significant than the weakest of the certain ones,
CONCESSION = 2.0  # but at most this much less than a copy on its own must be

# Symmetry
HIGHEST_ORDER = 100  # more teeth than this are under 4 pixels apart
ASYMMETRY = 0.005  # the share of the outline that a turn may leave unmatched; a hole 3 pixels wide is more
