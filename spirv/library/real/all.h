// The maths functions, written once for both precisions. float.cl and double.cl define `real`.
//
// Common cases are straight-line code, so that they vectorise; rare ones sit behind a branch.
// A call to an OpenCL builtin such as `exp` reaches this library's own function of that name.

#include "bits.h"
#include "pair.h"

#include "common.h"
#include "decompose.h"
#include "geometric.h"
#include "remainder.h"

#include "exponential.h"
#include "logarithm.h"
#include "power.h"

#include "error_function.h"
#include "gamma.h"
#include "hyperbolic.h"
#include "inverse_trigonometric.h"
#include "trigonometric.h"

#include "relaxed.h"
