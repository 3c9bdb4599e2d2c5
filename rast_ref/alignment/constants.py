"""Every number that can change an answer of `align`, with its reason. A feature's own are beside that feature.

Lengths are ratios of lengths in the data, so that units do not matter. The *spacing* is the median distance between
nearest neighbours, *sigma* is the noise of a pose's pairs, and *evidence* is the natural log of a Bayes factor.
"""

# General

SAMPLE = 1000  # points that stand for a larger set; their quantiles are then good to a few percent
SMALL_SAMPLE = 64  # the same where a rough share or a mean will do
FEW_ROUNDS = 3  # of an iteration that starts near its end
MANY_ROUNDS = 10  # of one that is run until nothing changes, in case it cycles
EXACT = 1e-6  # a relative difference this small is put down to rounding
NEARLY_ALL = 0.85  # the share that leaves no room for another explanation
MAJORITY = 0.6  # two shares of this size have at least a third of their members in common
MOST_PAIRS = 1_000_000  # candidates; the search lists them within its default memory

# Defaults

SCALE_MARGIN = 3  # a list may be a crop, or deeper than the other, so its size and spacing mislead by about this factor
LISTED_SCALE_MARGIN = 4  # labels or candidates make a wider range cheap
IMAGE_SCALE_MARGIN = 8  # an image's size says little about its zoom
SHEAR = 0.5  # the default range for the affine family: a plane seen from about 50 degrees to one side
WIDER = 2  # the factor by which a default range grows when a fit runs into it
ANGLE_TOLERANCE = 0.35  # radians; measured directions, as of edges or elongated spots, are seldom further off
TOLERANCES = (0.1, 0.25, 0.5)  # of the spacing, for RAST: small ones suit clutter, and large ones deformed sets
FEATURE_TOLERANCES = (0.1, 0.25)  # features are too precise to need the last

# Point sets

NEIGHBOURS = 6  # over which the local density is measured: about one ring of them
WIDEST_REACH = 30  # spacings; a point far from all others must not make any partner look remarkable
CLUSTERING = (
    5  # a point's area is at most this many times that to its closest neighbours, which uniform sets seldom hit
)
STRIP_WIDTH = 5  # standard deviations across a line of points, which hold them all
IN_LINE = 0.15  # radians; a point is in line if three of its neighbours lie in directions this close
IN_LINE_BY_CHANCE = 0.14  # the share of the points of a uniform set that are in line
SPARSE = 3  # a point is outside the dense clusters if its neighbourhood is this many times the median
STRAY = 12  # a stray lies this many times further from the middle than three quarters of the points
MOST_STRAY_VALUES = 4  # far coordinates with more values than this are a sparse field, not marks such as -9999
REPEAT_GAP = 5  # repeated detections lie this many times closer to each other than to other points
REPEATED_SHARE = 1 / 3  # chance puts 2% of uniform points in such groups, and 10% of those along a line
MOST_REPEATS = 64  # of one point; a larger group is treated as a dense cluster
WHOLE = 0.01  # a multiple of the smallest step that is this near a whole number is one
ROUNDING_NOISE = 0.4  # steps: the standard deviation of the difference of two rounded numbers, 1 / sqrt(6)

# Pairing, and the test against chance

SIGNIFICANT = 0.0  # the evidence at which a match is likelier than chance
SURE = 5.0  # odds of 150 to 1; below it, costlier hypotheses are still tried
CLEAR = 20.0  # beyond any error in the model of chance that we have seen
FEW_PAIRS = 10  # so few hold too little structure to mislead that model
ERROR_PER_PAIR = 0.5  # evidence, for each further pair; unrelated lattices have reached 0.4
FEWEST_PAIRS = 4  # two fix a similarity, and the noise must be estimated from the rest
INLIER_SHARES = (0.004, 0.02, 0.08, 0.22, 0.45, 0.75, 0.95)  # spaced so that the nearest loses little evidence
HIGHEST_NOISE = 0.35  # spacings; with more, a point's partner is seldom its nearest neighbour
NOISE_LEVELS = 24  # values of sigma, down to a ten-thousandth of the spacing
NOISE_LEVELS_BELOW_TOLERANCE = 10  # a caller's tolerance is seldom more than 50 times the noise
WIDEST_SPACING = 0.1  # of the scene's radius; rare labels tell points apart further than their spacing, but not beyond
AMONG = 0.8  # of a neighbourhood's radius; a point further from the other set is outside the overlap
FAR_SPARSER = 2  # a ratio of spacings that leaves no doubt which set's points should all have partners
MOST_TRIALS = 1000  # more would only add evidence that is not needed
MOST_MAPPED = 30_000  # points that are mapped to find those trials; enough for an overlap of 3%
GRAIN = 10  # working pixels; features closer than this describe much the same part of an image
COARSE_LABELS = 30  # with fewer labels than this, they say too little to vote by, and many points share partners

# Refinement

GROWTH = 1.5  # of the radius at each step, so that about half the points are new
SETTLED = 0.005  # a refit that adds less than this share of the evidence is the last
LEAST_RADIUS = 4  # sigmas within which points are always paired
WIDEST_RADIUS = 8  # sigmas beyond which they never are; real errors have long tails, but not longer
RADIUS_GAP = 1.5  # between those, a jump in the sorted distances by this factor ends the inliers
RADIUS_MARGIN = 1.25  # beyond the last inlier, so that the final fit does not push it out
DISTINCT_NOISE = 3  # a ratio between two noise levels that luck and long tails do not produce
BLENDED_SHARE = 0.3  # the tighter of two blended motions holds at least this share of the pairs
TIGHTER = 2.5  # a part of the pairs that fits this many times as closely is a motion; splitting noise gains 1.3
FEWEST_TO_SPLIT = 30  # pairs; two similarities could fit fewer by following a deformation
HIGHEST_DEGREE = 4  # of a deformation; it holds a lens's distortion, and cannot follow a step between two motions
PAIRS_PER_TERM = 3  # of that polynomial, so that it cannot follow chance pairs
LIKELY_DEFORMATION = 0.1  # of the pairs' spread: the prior size of each further parameter's effect
EXTRAPOLATION = 2  # radii of the fitted points, beyond which a polynomial means nothing
MOST_FITTED = 5000  # pairs; a deformation that more would show is far below the noise
RIDGE = 1e-12  # keeps the polynomial's equations solvable for points on a line

# The family

MATERIAL = 0.5  # of the noise; a smaller trend adds under 12% to the residuals
NEGLIGIBLE = 0.02  # spacings; an error this small changes no pair
NEGLIGIBLE_PIXELS = 0.1  # the same for images, where it cannot be seen
NOTICEABLE = 2  # times either of those; such a trend is worth removing however large the noise is
POOR_FIT = 1.0  # sigmas of misfit, from which it is most of the residual, and is reported
GROSS_MISFIT = 0.06  # of the pairs' spread; a matrix that is further off is no answer
UNDETERMINED = 0.5  # of the pairs' spread; a pose that can swing this far within the noise is not fixed

# Support

LEAST_AGREEMENT = 0.4  # of the overlap: more than a strip or a corner, and less than a half-hidden object
SMALL_OVERLAP = 0.25  # of the smaller image; a strip or a corner holds little to disagree, so it needs clear evidence
INLIERS_PER_SQUARE = 5  # so that a square that agrees is seldom empty by luck
MOST_SQUARES = 64  # enough to measure a share to a few percent
LOWEST_RATE = 0.25  # of the usual rate of inliers; vignetting and crowding lower it, but not so far
FEWEST_EXPECTED = 2  # inliers, for their absence from a square to mean anything

# Rivals, second motions and instances

AS_MANY = 0.75  # a rival with a smaller share of the best pose's pairs, or area, is clearly worse
STANDARD_SCORE = 3.5  # the best of a few thousand equal copies is this many standard errors better by luck
LEAST_GAIN_VARIANCE = 0.5  # of a trial's log likelihood ratio; exact data has none, but would with any noise
REPEATS = 6.0  # the log likelihood ratio beyond which a symmetric copy is no accident
FAINTLY_REPEATS = 2.0  # the same, above the pose's own evidence, for a pose that is barely significant
SHARED_POINTS = 0.25  # of a pose's points; one that shares fewer with the best is another motion
SHARED_WINDOWS = 0.5  # the same for its windows of pixels; those of two motions may lie side by side
SAME_OBJECT = 0.25  # of an object's radius in an image; places this close belong to the same part of it
CLOSE_RIVAL = 0.5  # a rival with a smaller share of the best pose's pairs is not worth reporting
CLOSE_RIVAL_IN_PIXELS = 0.1  # in a repeating picture, equal copies get very unequal shares of the features
MOST_RIVALS = 2  # the largest, and as many of the strongest, are fitted in full
MOST_MOTIONS = 3  # the scene, what is fixed to the sensor, and one more
FEWEST_IN_MOTION = 8  # points; fewer that are left over could hardly be clear evidence
QUICK_ROUNDS = 1  # of hypotheses for a second motion, once the first is an answer
MIRROR_ROUNDS = 2  # of hypotheses for the mirror image, which find any strong match
DISTINCTIVE = 0.2  # if more of the features agree on one pose, they can tell the repeats of a picture apart
PERIODIC = 0.5  # the autocorrelation of a picture's gradients from which the pixels are asked about a shifted pose
PERIOD_GRID = 256  # samples along the overlap; a shift by whole ones is near enough for the windows
SYMMETRY_GAP = 0.6  # spacings; under a symmetry the median gap is less, and for uniform points it is 1
SYMMETRY_CORNERS = 8  # neighbours, and outermost points, that suggest symmetries; it covers square and hexagonal grids
SYMMETRY_ANCHORS = 2  # points whose neighbours suggest shifts, in case one lacks some

# Hypotheses

PROMISING = -10.0  # evidence; a pose with more is refined again in the richest family, and chance seldom has it
VERIFIED = 5  # from each round; the right one is nearly always among the first
SLACK = 0.15  # how far a similarity through a few points may be off, in radians and as a share of the scale
RETRY_EFFORT = 0.1  # for a representation that is tried only because a likelier one failed
SEARCH_TESTS = 100_000_000  # the work of RAST's searches for a first match: about a second
PROOF_TESTS = 60_000_000  # and of a certificate
SEARCHABLE_PAIRS = 25_000  # of unlabelled points; with more, neither would finish
BAND = 2  # the ratio of scales that RAST searches at once; in a wider band, shrinking the reference would win
EDGE_ALLOWANCE = 1.5  # for the points near an overlap's edge, when the number of trials is estimated
VOTES = (100_000, 1_000_000, 6_000_000)  # cast by the end of each round; the last finds 20 right pairs in 4,000
ANGLE_BINS = 192  # round the circle: 2 degrees, the error of a short edge; those of the log scale are as wide
FEATURE_ANCHORS = (60, 400)  # the most distinctive pairs of features, tried by the end of each round
ALIKE_FACTOR = 0.4  # how far two right pairs' angles and scales may differ, in perspective and by their own errors
ALIKE_PLACE = 0.2  # and their places, as a share of the distance between them
FEATURE_SEEDS = 16  # pairs in a hypothesis: enough to outvote wrong ones, and few enough to be local

# Hypotheses from local patterns

PATTERN_POINTS = 10  # besides the edge, so that a few have partners even among clutter
PATTERN_NOISE = 0.17  # spacings; the error of a point that is placed by an edge between two noisy ones
PIXELS_PER_SPACING = 6  # of the raster, whose pixel is then about that noise
PATTERN_REACH = 4  # of its pixels, beyond which a point gains nothing
EDGE_NEIGHBOURS = (12, 96, 768)  # how many of each point's neighbours give an edge; each suits a list 8 times as deep
DEEPER = 8  # that ratio
SHORT_BASES = (3, 2, 4, 1, 5, 6)  # which neighbour gives a pattern's edge; middling ones are precise, and still listed
LONG_BASES = (1, 2, 3)  # against a deep list only the shortest are listed
STRETCHES = ((1.25, 4), (1.6, 8))  # (ratio of the axes, directions); a pattern survives the 15% that is left
PATTERN_WORK = 1_500_000  # edges laid on edges in a full round: about a tenth of a second
PATTERN_ROUNDS = (0.03, 0.2, 0.8)  # shares of that; most inputs match in the first
PATTERN_OVERHEAD = 2000  # the fixed cost of one pattern or anchor, in edges or votes
FEWEST_PATTERNS = 24  # in a full round, however many edges each meets
MOST_EDGES = 4_000_000  # of one set, which take 100 MB
MANY_EDGES = 20_000  # with more, a pattern's first points screen them
KEPT_EDGES = 0.1  # the share that passes that screening
BEST_EDGES = 24  # kept for each pattern; in clutter the right one is seldom the very best
GROWN = 500  # of those are refitted in a full round
GROWING = ((14, 200), (20, 150), (32, 80), (56, 40), (56, 40))  # (neighbours, survivors): each step costs much the same
FEWEST_SURVIVORS = 6  # in a small round, so that a rival survives too
GROWING_NOISE = (0.25, 0.1, 0.04, 0.015)  # spacings; a coarse set of values for sigma
GROWING_ODDS = 4  # against a neighbour having a partner, before its distance is seen

# Curves. A step is the distance between the evenly spaced samples of the shorter set.

FEWEST_ON_CURVES = 30  # points; fewer are landmarks, even if they lie on an outline
CURVE_NEIGHBOURS = (6, 14)  # the more numerous show a line where the noise is as large as the spacing
THIN = 0.2  # the ratio of width to length below which neighbours lie along a line; 3% of uniform points pass
PARTLY_CURVED = 0.3  # the share of such points from which a set is tried as curves
MAINLY_CURVED = 0.5  # and from which its points are not independent
COPIED_SHARE = 0.9  # of those points must then have partners; a scanner that slides along a wall repeats fewer
LONGER = 1.5  # the reference is sampled unless it has this many times as much curve as the scene
CURVE_STEP = 1 / 16  # of the radius, which gives a room or an outline about 100 samples
FEWEST_SAMPLES = 40  # the step shrinks until there are this many,
FINEST_STEP = 3  # but not below this many spacings
MOST_SAMPLES = 300  # that are verified; their dependence costs the square of this
MOST_SEARCHED_SAMPLES = 100  # more would slow the search, and not change its order
CURVE_TOLERANCE = 1 / 3  # steps, so that neighbouring samples cannot share a partner
BETWEEN_POINTS = 1.5  # it is raised to this many of the other set's spacings, so that no sample falls between points,
WIDEST_CURVE_TOLERANCE = 0.5  # but not above this many steps
AVERAGED = 0.7  # tolerances; the other set is averaged over squares of this side
TANGENT_NEIGHBOURS = (5, 18)  # for a thin curve, and for a thick one
FAIRLY_THIN = 0.3  # the ratio of width to length up to which the few give a direction
ELONGATED = 0.45  # and up to which the many do,
THICKEST = 0.3  # if their standard deviation across is below this many steps; a wider band holds two curves
SEGMENT_REACH = 0.6  # of the distance to the next point, so that consecutive pieces overlap a little
LONGEST_SEGMENT = 1.5  # steps to each side; a longer gap may be a door
CURVE_ANGLE = 0.45  # radians; directions from five noisy points differ by up to this much
CURVE_REACH = 2  # tolerances, within which a curve pulls on a sample
ALONG_CURVE = 0.01  # the weight of an error along a curve, which only keeps a straight one from sliding away
CURVE_NOISE_LEVELS = 7  # values of sigma, down to a sixteenth of the tolerance
CURVE_INLIER_SHARES = (0.6, 0.8, 0.95)  # less could not be an answer
CURVE_BAND = 2**0.5  # the ratio of scales that one tolerance suits
LEAST_CURVE_SHARE = 0.5  # of the samples, for a pose to be proposed
NEAR_THE_BEST = 0.85  # of the best score; a pose with less is no rival, and listing it would slow the search greatly
CURVE_RESOLUTION = 0.5  # tolerances; coarser boxes rank the poses along a corridor wrongly
MOST_CURVE_POSES = 12  # listed in each band of scales
CURVE_TESTS = 2_000_000_000  # the work of that search: about a second
FREE_SCALE_COST = 4  # a test takes this many times as long when the scale is searched too
MOST_FILLED = 3000  # points; a larger set is a dense map, which has no gaps to fill and would take long to orient

# Chance for curves. These were set on related and unrelated laser scans, rooms and outlines.

GAP_NEIGHBOURS = 40  # steps of curve over which its density is measured: about the size of the sampled set
DIRECTION_ODDS = 2  # one in this many curves runs the right way, in a building where most walls are parallel
DEPENDENT = 1.5  # steps; samples this close match or fail together
CORNER = 2.5  # steps; a sample this near a line's end is predicted by it, whatever its own direction
TANGENT_ERROR = 0.04  # radians, for predicting far samples from one tangent
REDUNDANCY = 0.5  # n samples that predict each other are worth n^(1 - this) trials,
MOST_TRIALS_IN_LINE = 3  # up to this many: a line's position, its direction and its extent
CURVE_PARAMETER_COST = 8.0  # evidence: what two further trials of such a line give
CURVE_MARGIN = 4.5  # evidence; odds of 90 to 1 between the best pose and the second
CURVE_AGREEMENT = 0.6  # of the samples, unless the evidence is clear; rooms often share two walls, which are half
SMOOTH = 0.95  # the share of the pieces of a smooth curve that have a direction
TIGHT = 0.6  # of the highest sigma; smooth curves that meet by chance have a larger median distance,
LOOSE_CURVE_AGREEMENT = 0.7  # and follow each other for less than this share

# Images

SPOTS = 400  # the brightest, in a picture that is not mainly spots; the fainter are texture
BRIGHT = 4  # times the median flux; a brighter spot is placed no better, as its own shape and noise take over
TILE = 20  # a tile of a large image has this many times the area of the small image,
LEAST_TILE = 1_200_000  # and at least this many pixels
WORTH_TILING = 1.5  # tiles; an image with fewer would give the same features again
TILE_MARGIN = 50  # pixels about a tile, which hold the features near its edges whole
FEWEST_WINDOWS_TO_FIT = 8  # twice a similarity's parameters, as a window on an edge fixes only one
WINDOW_REACH = 1.5  # samples; a window that lies further from the pose belongs to another motion
WINDOW_FLOOR = 0.02  # samples; resampling makes errors of this size
WINDOW_OUTLIER = 3  # times the median error, at which a window keeps a quarter of its weight
EQUAL_MISMATCH = 0.005  # a difference in the mean correlation that resampling alone can make
WORSE_MISMATCH = 1.5  # a ratio in one minus that correlation that it cannot

# Windows of pixels. A sample is one step of the grid on which both images are compared.

WINDOW_SIDE = 20  # the side; it holds some 60 independent gradients, enough to tell agreement from chance
LARGEST_SHIFT = 3  # the largest whole shift
KERNEL = 0.7  # the Gaussian that reads between pixels; a narrower one would pull shifts towards whole pixels
SHIFT_PENALTY = 0.015  # of correlation for each pixel, so that along an edge or on stripes the smallest shift wins
WINDOW_STEPS = 3  # each leaves at most a third of the error in a window that agrees
WINDOW_DAMPING = 1e-3  # of the strongest gradients, which stops a window from sliding along a straight edge
SAMPLE_BLUR = 0.8  # of the distance between samples; it leaves 4% of the finest detail that they can hold
IMAGE_BORDER = 1.5  # samples; nearer an image's border, the blur has mixed in its mirror image
UNMASKED = 0.97  # the least share of a sample's blur that must come from unmasked pixels
OVERLAP_PROBES = 48  # along each side of each image, to find the overlap
WINDOWS = 300  # over the overlap: enough to show where it agrees, and to fit a pose to a hundredth of a sample
MOST_WINDOWS = 3 * WINDOWS  # over the overlap's bounding box, which for a slanting strip is far larger
FEW_WINDOWS = 64  # an overlap with room for fewer gets windows that overlap by half
USABLE_WINDOW = 0.5  # the share of a window that must be inside both images and masks
LEAST_CORRELATION = 0.7  # the least correlation of the gradients, at which half of their variance is shared
LEAST_DIRECTED_CORRELATION = 0.5  # the same for each direction that is informative
BEST_CORRELATION = 0.998  # resampling errs by this much, so no window is trusted further
ABOVE_NOISE = 5.0  # an informative window's gradient energy over the noise's; with both that clear, they correlate 0.8
QUIET = 0.1  # the quantile of the windows' unexplained energy that is taken for noise
FAINT = 1e-3  # the least energy, as a share of that of a busy window: 3% of its contrast
BUSY = 0.9  # the quantile of the windows' energy that counts as busy
COLOURED_NOISE = 4.0  # times the white noise; what is left across stripes beyond that is detail, such as letters
STRAIGHT = 0.03  # with less of its energy than this in the weaker direction, a window holds a straight edge
GREY_ROUNDING = 1e-5  # a gradient below this share of the grey values may be a rounding error
COARSER = (2, 4)  # times the spacing, for images that are too noisy or too unequally sharp at the finest
UNEQUAL_SHARPNESS = 1.4  # the ratio of squared frequencies beyond which one image is the more blurred
FEW_INFORMATIVE = 16  # windows; with fewer that are clear of the noise in both images, noise may be the cause
CLEAR_GAIN = 0.15  # in the share that agrees, which a coarser grid must bring to be worth its loss of precision
