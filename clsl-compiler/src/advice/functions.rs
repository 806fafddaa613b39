//! The functions, operators and statements of other languages.

use super::spelling::{respelt, squashed};
use super::{Table, advise};

#[rustfmt::skip]
const OPERATORS: Table = &[
    ("== eq equal equalp", "Compare numbers with =, and :BOOLs with EQL."),
    ("!= <> notEqual", "Use /=."),
    ("lessThan", "Use <, which compares vectors too."),
    ("lessThanEqual =<", "Use <=, which compares vectors too."),
    ("greaterThan", "Use >, which compares vectors too."),
    ("greaterThanEqual =>", "Use >=, which compares vectors too."),
    ("&&", "Use AND."),
    ("! null", "Use NOT."),
    ("&", "Use LOGAND."),
    ("^ xor", "Use LOGXOR on integers, and (NOT (EQL A B)) on :BOOLs. A power is (EXPT BASE POWER)."),
    ("%", "Use REM, which has the dividend's sign, or MOD, which has the divisor's."),
    ("<< shl", "Shift left with (ASH X COUNT)."),
    (">> shr", "Shift right with (ASH X (- COUNT))."),
    ("** pow powi pown", "Use (EXPT BASE POWER)."),
    ("div idiv quotient", "Divide integers with FLOOR or TRUNCATE."),
    ("+= ++", "Use (INCF PLACE [DELTA])."),
    ("-= --", "Use (DECF PLACE [DELTA])."),
    ("*= %= &= ^= <<= >>=", "Write it out, as in (SETF X (* X 2))."),
    ("set set! assign", "Use (SETF PLACE VALUE)."),
    ("? ternary", "Use (IF TEST THEN ELSE)."),
];

#[rustfmt::skip]
const NUMBERS: Table = &[
    ("rsqrt", "Use INVERSE-SQRT."),
    ("sign sgn", "Use SIGNUM."),
    ("fabs", "Use ABS."),
    ("fmin", "Use MIN."),
    ("fmax", "Use MAX."),
    ("floorf", "Use FFLOOR for a float, or FLOOR for an :INT."),
    ("ceil", "Use FCEILING for a float, or CEILING for an :INT."),
    ("trunc", "Use FTRUNCATE for a float, or TRUNCATE for an :INT."),
    ("roundf rint nearbyint roundEven", "Use FROUND for a float, or ROUND for an :INT. Both take a tie to the even number."),
    ("fmod", "Use REM, which has the dividend's sign, as fmod has."),
    ("modf", "(FTRUNCATE X) gives both parts: take them with MULTIPLE-VALUE-BIND."),
    ("frac", "Use FRACT."),
    ("lerp", "Use (MIX A B AMOUNT)."),
    ("saturate", "Use (CLAMP X 0 1)."),
    ("mad", "Use FMA, or (+ (* A B) C)."),
    ("rcp recip", "(/ X) is the reciprocal."),
    ("atan2", "Use (ATAN Y X)."),
    ("sincos", "Use SIN and COS."),
    ("ln", "(LOG X) is the natural logarithm."),
    ("log10", "Use (LOG X 10)."),
    ("exp10", "Use (EXPT 10.0 X)."),
    ("ldexp scalbn scale-float", "Use (* X (EXPT 2.0 POWER))."),
    ("isqrt", "Use (FLOOR (SQRT (DOUBLE N)))."),
    ("radians", "Use (* DEGREES (/ PI 180))."),
    ("degrees", "Use (* RADIANS (/ 180 PI))."),
    ("isnan", "Use NANP."),
    ("isinf", "Use INFINITEP."),
    ("isfinite", "Use (< (ABS X) INFINITY)."),
    ("mul matmul", "Use *, which multiplies matrices and vectors too. For tiles, use TILE-MULTIPLY."),
    ("magnitude", "Use NORM."),
    ("len size arrayLength array-total-size", "(LENGTH ARRAY) counts its elements."),
    ("array-dimensions", "Use (ARRAY-DIMENSION ARRAY AXIS)."),
    ("cast static_cast", "Convert with (INT X), (UINT X), (FLOAT X) and their kin, or with COERCE."),
    ("floatBitsToUint asuint __float_as_uint", "Use (BITCAST :UINT X)."),
    ("floatBitsToInt asint __float_as_int", "Use (BITCAST :INT X)."),
    ("uintBitsToFloat intBitsToFloat asfloat __uint_as_float __int_as_float", "Use (BITCAST :FLOAT X)."),
    ("__half2float", "Use (FLOAT X)."),
    ("__float2half", "Use (HALF X)."),
    ("logor bit-or bit-ior", "Use LOGIOR."),
    ("bit-and", "Use LOGAND."),
    ("bit-xor", "Use LOGXOR."),
    ("bit-not", "Use LOGNOT."),
    ("bitCount countOneBits countbits popcount __popc __popcll", "Use LOGCOUNT, on an unsigned integer."),
    ("countLeadingZeros __clz __clzll", "Use LEADING-ZEROS."),
    ("countTrailingZeros ctz", "Use TRAILING-ZEROS."),
    ("findLSB firstTrailingBit firstbitlow __ffs", "Use TRAILING-ZEROS, which counts from 0, and of 0 gives the type's width."),
    ("findMSB firstLeadingBit firstbithigh", "Use (1- (INTEGER-LENGTH X))."),
    ("bitfieldReverse __brev", "Use REVERSE-BITS."),
    ("bitfieldExtract extractBits", "Use (LDB (BYTE SIZE POSITION) X)."),
    ("bitfieldInsert insertBits", "Use (DPB NEW (BYTE SIZE POSITION) X)."),
    ("__mulhi __umulhi umulExtended imulExtended", "MUL-HIGH gives a product's high half, and * its low half."),
    ("pack4x8unorm", "Use PACK-UNORM4X8."),
    ("unpack4x8unorm", "Use UNPACK-UNORM4X8."),
    ("pack2x16float f32tof16", "Use PACK-HALF2X16."),
    ("unpack2x16float f16tof32", "Use UNPACK-HALF2X16."),
    ("random rand", "Import clsl::random with :USE, and draw from a state that SEED-RANDOM-STATE makes."),
];

#[rustfmt::skip]
const LIBRARIES: Table = &[
    ("philox seed-random-state random-bits random-uniform random-normal", "Import clsl::random with :USE."),
    ("workgroup-reduce workgroup-scan workgroup-exclusive-scan workgroup-sort workgroup-position subgroup-scan",
     "Import clsl::workgroup with :USE."),
    ("erf expm1 log1p hypot complex realpart imagpart conjugate phase cis cis-near-zero complex* complex/ complex-exp \
      complex-log complex-sqrt quaternion quaternion* quaternion-conjugate quaternion-inverse quaternion-rotate \
      quaternion-matrix slerp two-sum add-compensated compensated-sum", "Import clsl::math with :USE."),
    ("dot4 dp4a __dp4a dot4I8Packed dot4U8Packed", "Use DOT4-INT8, DOT4-UINT8 or DOT4-INT8-UINT8."),
];

#[rustfmt::skip]
const CONTROL: Table = &[
    ("for", "Use (DOTIMES (I COUNT) FORM ...) or (LOOP FOR I FROM START BELOW END DO FORM ...)."),
    ("while", "Use (LOOP WHILE TEST DO FORM ...)."),
    ("dolist foreach", "Use (LOOP FOR ELEMENT ACROSS ARRAY DO FORM ...)."),
    ("break loop-finish", "(RETURN) leaves the innermost loop."),
    ("continue", "Put the rest of the turn under UNLESS; or put the turn in (BLOCK TURN ...), and leave it with (RETURN-FROM TURN)."),
    ("tagbody go goto", "Use LOOP to go back, and BLOCK with RETURN-FROM to go forward."),
    ("switch match", "Use (CASE INTEGER (KEY FORM ...) ... (OTHERWISE FORM ...))."),
    ("ecase ccase", "Use CASE, with a last clause (OTHERWISE (ASSERT NIL))."),
    ("else elif elseif", "(IF TEST THEN ELSE) takes its second arm as it is. For more arms, use COND."),
    ("begin", "Use PROGN."),
    ("var const auto define", "Bind a variable with (LET ((NAME VALUE)) FORM ...). Any variable can be assigned to."),
    ("defvar defparameter", "Bind a variable with LET. A shader has no global variables but its parameters."),
    ("locally", "Use (LET () (DECLARE ...) FORM ...)."),
    ("nth-value multiple-value-setq multiple-value-list", "Use (MULTIPLE-VALUE-BIND (NAME ...) VALUES FORM ...)."),
    ("swap", "Use ROTATEF."),
    ("psetq", "Use PSETF."),
    ("declare", "A declaration stands first in the body of a shader, function, LET or loop. Elsewhere, write (LET () (DECLARE ...) FORM ...)."),
    ("defun defmacro defconstant defstruct define-shader", "It stands only at the top of a library or before a shader. Inside one, use FLET, MACROLET or LET."),
    ("print princ prin1 printf println write write-line debugPrintfEXT", "Use (FORMAT T \"~a~%\" X)."),
    ("error abort __trap", "(ASSERT NIL \"text\") reports to the host, and the shader goes on."),
];

#[rustfmt::skip]
const DATA: Table = &[
    ("elt svref nth row-major-aref get ref", "Use (AREF ARRAY INDEX ...)."),
    ("vector array", "An array is written #(1 2 3) or made by MAKE-ARRAY, and a vector is (VEC3 1 2 3)."),
    ("slot-value with-accessors", "Use the slot's accessor, (STRUCT-SLOT VALUE), or WITH-SLOTS."),
    ("copy-seq copy-structure", "LET and SETF copy a struct or a sized array."),
    ("reduce map map-into fill replace every some find position count count-if memset memcpy", "Go through the array with DOTIMES, or with (LOOP FOR ELEMENT ACROSS ARRAY ...). A tile has TILE-MAP and TILE-REDUCE."),
    ("tile-transpose", "Write TRANSPOSE."),
    ("list cons car cdr first second rest push pop append mapcar apply gensym", "Lists exist only in a macro's body; a shader has arrays, like #(1 2 3)."),
    ("quote quasiquote unquote unquote-splicing", "A shader has no symbols or lists as values; quoting belongs in a macro's body."),
    ("texture texture2D tex2D textureSample", "Use (SAMPLE TEXTURE POINT) on a :TEXTURE-2D, or (IMAGE-LOAD IMAGE COORDINATE) on a storage image."),
    ("textureLod textureSampleLevel tex2DLod", "Use (SAMPLE-LEVEL TEXTURE POINT LEVEL)."),
    ("texelFetch textureLoad surf2Dread", "Use (IMAGE-LOAD IMAGE COORDINATE) on a storage image."),
    ("textureStore surf2Dwrite", "Use (IMAGE-STORE IMAGE COORDINATE TEXEL)."),
    ("textureSize textureDimensions GetDimensions", "Use (IMAGE-SIZE IMAGE) on a storage image. Pass a texture's size as a uniform."),
    ("ddx dpdx", "Use DFDX."),
    ("ddy dpdy", "Use DFDY."),
    ("clip", "Use (WHEN (MINUSP X) (DISCARD))."),
];

#[rustfmt::skip]
const COOPERATION: Table = &[
    ("workgroupBarrier GroupMemoryBarrierWithGroupSync", "Use (BARRIER)."),
    ("__syncthreads", "Use (BARRIER). To hand over what was written to a buffer, put (MEMORY-BARRIER-BUFFER) before it."),
    ("storageBarrier DeviceMemoryBarrierWithGroupSync", "Use (MEMORY-BARRIER-BUFFER), and then (BARRIER)."),
    ("textureBarrier", "Use (MEMORY-BARRIER-IMAGE), and then (BARRIER)."),
    ("__threadfence AllMemoryBarrier DeviceMemoryBarrier", "Use (MEMORY-BARRIER)."),
    ("__threadfence_block", "Use (GROUP-MEMORY-BARRIER)."),
    ("__syncwarp", "Use (SUBGROUP-BARRIER)."),
    ("atomicAdd atomicInc", "Use (ATOMIC-INCF PLACE [DELTA])."),
    ("atomicSub atomicDec", "Use (ATOMIC-DECF PLACE [DELTA])."),
    ("atomicExch atomicSwap", "Use ATOMIC-EXCHANGE."),
    ("cas atomicCAS atomicCompSwap atomicCompareExchange atomicCompareExchangeWeak atomic-compare-and-swap", "Use (COMPARE-AND-SWAP PLACE OLD NEW), which gives what the place held."),
    ("__shfl WaveReadLaneAt", "Use (SUBGROUP-SHUFFLE X LANE)."),
    ("__shfl_xor", "Use (SUBGROUP-SHUFFLE-XOR X MASK)."),
    ("__shfl_up", "Use (SUBGROUP-SHUFFLE-UP X DISTANCE)."),
    ("__shfl_down", "Use (SUBGROUP-SHUFFLE-DOWN X DISTANCE)."),
    ("__ballot", "Use (SUBGROUP-BALLOT TEST)."),
    ("__all_sync WaveActiveAllTrue", "Use (SUBGROUP-ALL TEST)."),
    ("__any_sync WaveActiveAnyTrue", "Use (SUBGROUP-ANY TEST)."),
    ("WaveReadLaneFirst", "Use SUBGROUP-BROADCAST-FIRST."),
    ("WaveIsFirstLane", "Use (SUBGROUP-ELECT)."),
    ("WaveGetLaneIndex", "Use (SUBGROUP-INVOCATION-ID)."),
    ("WaveGetLaneCount", "Use (SUBGROUP-SIZE)."),
    ("subgroupBallotBitCount", "Use SUBGROUP-BALLOT-COUNT."),
    ("subgroupBallotExclusiveBitCount", "Use SUBGROUP-BALLOT-EXCLUSIVE-COUNT."),
    ("subgroupQuadSwapHorizontal QuadReadAcrossX", "Use QUAD-SWAP-X."),
    ("subgroupQuadSwapVertical QuadReadAcrossY", "Use QUAD-SWAP-Y."),
];

/// How other languages start the names of whole families, and how clsl does.
const STARTS: [(&str, &str); 5] = [
    ("INTERLOCKED", "ATOMIC"),
    ("WAVEACTIVE", "SUBGROUP"),
    ("WAVEPREFIX", "SUBGROUPEXCLUSIVE"),
    ("SUBGROUPQUAD", "QUAD"),
    ("REDUCE", "SUBGROUP"),
];

/// How they end them. CUDA's `sqrtf` and `__shfl_sync` have endings that say nothing here.
const ENDS: [(&str, &str); 10] = [
    ("SYNC", ""),
    ("F", ""),
    ("BITAND", "LOGAND"),
    ("BITXOR", "LOGXOR"),
    ("BITOR", "LOGIOR"),
    ("AND", "LOGAND"),
    ("XOR", "LOGXOR"),
    ("OR", "LOGIOR"),
    ("SUM", "ADD"),
    ("PRODUCT", "MUL"),
];

/// What stands for another language's function `name`, among the `known` ones.
pub fn translation(name: &str, known: &[String]) -> Option<String> {
    let listed = |name: &str| {
        [LIBRARIES, OPERATORS, NUMBERS, CONTROL, DATA, COOPERATION]
            .iter()
            .find_map(|table| advise(table, name))
    };
    let found = |name: &String| match respelt(name, known) {
        Some(known) => Some(format!(" Use {known}.")),
        None => listed(name),
    };
    listed(name).or_else(|| relatives(name).iter().find_map(found))
}

/// `name` with clsl's start for its family, and then with each of clsl's ends too.
fn relatives(name: &str) -> Vec<String> {
    let name = squashed(name);
    let restart =
        |(theirs, ours): &(&str, &str)| Some(format!("{ours}{}", name.strip_prefix(theirs)?));
    let name = STARTS.iter().find_map(restart).unwrap_or(name);
    let ended = ENDS.iter().filter_map(|(theirs, ours)| {
        let stem = name.strip_suffix(theirs).filter(|stem| stem.len() > 2)?;
        Some(format!("{stem}{ours}"))
    });
    [name.clone()].into_iter().chain(ended).collect()
}
