//! The built-in variables of other languages, and their expressions, which Lisp reads as one name.

use super::spelling::respelt;
use super::{Known, Table, look_up};
use crate::types::Type;

/// The form that stands for each. GLSL's names are found without their `gl_`.
#[rustfmt::skip]
const BUILT_INS: Table = &[
    ("SV_DispatchThreadID global_id", "(GLOBAL-INVOCATION-ID)"),
    ("threadIdx SV_GroupThreadID local_id", "(LOCAL-INVOCATION-ID)"),
    ("SV_GroupIndex", "(LOCAL-INVOCATION-INDEX)"),
    ("blockIdx SV_GroupID", "(WORKGROUP-ID)"),
    ("blockDim", "(WORKGROUP-SIZE)"),
    ("gridDim", "(NUM-WORKGROUPS)"),
    ("warpSize", "(SUBGROUP-SIZE)"),
    ("VertexID SV_VertexID", "(VERTEX-INDEX)"),
    ("InstanceID SV_InstanceID", "(INSTANCE-INDEX)"),
    ("FrontFacing SV_IsFrontFace", "(FRONT-FACING-P)"),
    ("M_PI CUDART_PI_F", "PI"),
    ("inf HUGE_VAL", "INFINITY"),
    ("FLT_MAX most-positive-single-float", "MOST-POSITIVE-FLOAT"),
    ("most-negative-single-float", "MOST-NEGATIVE-FLOAT"),
    ("DBL_MAX most-positive-double-float", "MOST-POSITIVE-DOUBLE"),
    ("most-negative-double-float", "MOST-NEGATIVE-DOUBLE"),
    ("INT_MAX most-positive-fixnum", "MOST-POSITIVE-INT"),
    ("INT_MIN most-negative-fixnum", "MOST-NEGATIVE-INT"),
    ("UINT_MAX", "MOST-POSITIVE-UINT"),
    ("FLT_EPSILON", "1.1920929e-7"),
    ("single-float-epsilon", "5.960465e-8"),
    ("NAN", "(BITCAST :FLOAT #x7FC00000)"),
];

#[rustfmt::skip]
const OTHERS: Table = &[
    ("true false", "The two :BOOLs are T and NIL."),
    ("gl_Position", "A vertex shader ends with its position: (VALUES POSITION VARYING ...)."),
    ("gl_FragColor SV_Target", "A fragment shader ends with its colour, as its last form's value."),
    ("SV_Position", "A vertex shader ends with its position, and a fragment shader reads (FRAG-COORD)."),
];

/// The operators that can stand between two names, longest first, with clsl's.
#[rustfmt::skip]
const INFIX: [(&str, &str); 13] = [
    ("<=", "<="), (">=", ">="), ("==", "="), ("!=", "/="), ("+=", "INCF"), ("-=", "DECF"),
    ("+", "+"), ("-", "-"), ("*", "*"), ("/", "/"), ("%", "REM"), ("<", "<"), (">", ">"),
];

/// What stands for another language's variable `name`, or for an expression that was read as one.
pub fn translation(name: &str, known: &Known) -> Option<String> {
    if let Some(number) = suffixed_number(name) {
        return Some(format!(
            " A literal takes its type from its use: write {number}, or (THE TYPE {number})."
        ));
    }
    let form = built_in(name, known).or_else(|| dotted(name, known));
    form.map(|form| format!(" Write {form}.")).or_else(|| super::advise(OTHERS, name)).or_else(
        || {
            let form = arithmetic(name, known)?;
            Some(format!(" That is one name to Lisp, where an operator comes first: {form}."))
        },
    )
}

/// The number in a literal like `1.0h` or `1ul`.
fn suffixed_number(name: &str) -> Option<&str> {
    let number = name.trim_end_matches(['H', 'L', 'F', 'U', 'I']);
    is_number(number).then_some(number)
}

fn is_number(text: &str) -> bool {
    text.ends_with(|last: char| last.is_ascii_digit() || last == '.') && text.parse::<f64>().is_ok()
}

/// The form for a built-in variable of another language.
pub fn built_in(name: &str, known: &Known) -> Option<String> {
    let bare = name.strip_prefix("GL_").unwrap_or(name);
    let call = || respelt(bare, &known.queries).map(|query| format!("({query})"));
    look_up(BUILT_INS, bare).map(String::from).or_else(call)
}

/// The form for `body.position.xy` and the like.
fn dotted(name: &str, known: &Known) -> Option<String> {
    let (base, parts) = name.split_once('.').filter(|(base, _)| !base.is_empty())?;
    let is_variable = known.variables.iter().any(|variable| variable == base);
    let mut form = built_in(base, known).filter(|_| !is_variable).unwrap_or(base.into());
    let mut ty = known.type_before_dot.clone();
    for part in parts.split('.').filter(|part| !part.is_empty()) {
        let slot = match &ty {
            Some(Type::Struct(definition)) => {
                let field = definition.fields.iter().find(|field| &*field.name == part);
                Some((format!("{}-{part}", definition.name), field.map(|field| field.ty.clone())))
            }
            _ => None,
        };
        (form, ty) = match slot {
            Some((accessor, ty)) => (format!("({accessor} {form})"), ty),
            None => {
                let unknown_slot = || format!("(STRUCT-{part} {form})");
                (part_of(&form, part, known).unwrap_or_else(unknown_slot), None)
            }
        };
    }
    Some(form)
}

/// The form that takes `part`, as another language writes it after a dot, out of `whole`.
pub fn part_of(whole: &str, part: &str, known: &Known) -> Option<String> {
    let is_spelt_in = |letters: &str| {
        (1..=4).contains(&part.len()) && part.chars().all(|letter| letters.contains(letter))
    };
    let accessor = known.slots.iter().find(|(slot, _)| slot == part).map(|(_, accessor)| accessor);
    Some(match (part, accessor) {
        ("X" | "Y" | "Z" | "W", _) => format!("({part} {whole})"),
        (_, Some(accessor)) => format!("({accessor} {whole})"),
        ("LENGTH" | "LEN", _) => format!("(LENGTH {whole})"),
        _ if is_spelt_in("XYZW") || is_spelt_in("RGBA") => format!("(SWIZZLE {whole} :{part})"),
        _ => return None,
    })
}

/// The form for `-x`, `i++`, `n-1` and the like, whose operands are numbers or variables.
fn arithmetic(name: &str, known: &Known) -> Option<String> {
    let is_operand =
        |text: &&str| is_number(text) || known.variables.iter().any(|variable| variable == text);
    let unary = [("++", "INCF"), ("--", "DECF"), ("-", "-"), ("!", "NOT")].iter().find_map(
        |(theirs, ours)| {
            let after = name.strip_suffix(theirs).filter(|_| theirs.len() == 2);
            let operand = name.strip_prefix(theirs).or(after).filter(is_operand)?;
            Some(format!("({ours} {operand})"))
        },
    );
    unary.or_else(|| {
        INFIX.iter().find_map(|(theirs, ours)| {
            let (left, right) = name.rsplit_once(theirs)?;
            (is_operand(&left) && is_operand(&right)).then(|| format!("({ours} {left} {right})"))
        })
    })
}

/// clsl's name for an operator that another language writes between its operands.
pub fn infix_operator(name: &str) -> Option<&'static str> {
    let words = [("=", "SETF"), ("&&", "AND"), ("AND", "AND"), ("OR", "OR"), ("&", "LOGAND")];
    INFIX.iter().chain(&words).find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours)
}
