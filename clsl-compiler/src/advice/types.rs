//! The types of other languages, and clsl's own when they are written amiss.

use super::spelling::did_you_mean;
use super::{Table, advise, look_up};
use crate::Form;
use crate::types::{Shape, named_type, spell_number, type_keywords};
use clsl_ir::Scalar;

const SCALARS: Table = &[
    ("i8 char int8_t", "INT8"),
    ("u8 uchar uint8_t byte", "UINT8"),
    ("i16 short int16_t", "INT16"),
    ("u16 ushort uint16_t", "UINT16"),
    ("i32 int32 int32_t integer fixnum signed isize", "INT"),
    ("u32 uint32 uint32_t unsigned dword usize size_t", "UINT"),
    ("i64 long longlong int64_t", "INT64"),
    ("u64 ulong ulonglong uint64_t", "UINT64"),
    ("f16 float16 float16_t min16float short-float", "HALF"),
    ("bf16 bfloat __nv_bfloat16", "BFLOAT16"),
    ("f32 float32 float32_t single-float real", "FLOAT"),
    ("f64 float64 float64_t double-float", "DOUBLE"),
    ("boolean", "BOOL"),
];

/// The letters that give a vector its scalar: before `vec` in GLSL, and after the size in WGSL.
const LETTERS: Table =
    &[("f", "FLOAT"), ("d", "DOUBLE"), ("h", "HALF"), ("i", "INT"), ("u", "UINT")];

#[rustfmt::skip]
const OTHERS: Table = &[
    ("sampler2D sampler texture texture_2d texture_2d<f32> SamplerState", "A texture is a parameter (NAME :TEXTURE-2D), with its sampler."),
    ("sampler3D samplerCube sampler2DArray texture_3d texture_cube texture_2d_array", "A texture is a parameter like (NAME :TEXTURE-3D), (NAME :TEXTURE-CUBE) or (NAME :TEXTURE-2D-ARRAY)."),
    ("sampler2DShadow texture_depth_2d sampler_comparison depth-2d", "Depths to compare with are a parameter (NAME :SHADOW-2D). To read them, use a :TEXTURE-2D."),
    ("image image2D texture_storage_2d RWTexture2D", "A storage image is a parameter like (NAME (:IMAGE-2D :RGBA8) :STORAGE :READ)."),
    ("image3D texture_storage_3d RWTexture3D", "A storage image is a parameter like (NAME (:IMAGE-3D :RGBA8) :STORAGE :READ)."),
    ("array simple-array vector buffer StructuredBuffer RWStructuredBuffer ptr pointer", "An array is (:ARRAY TYPE N), and a whole buffer (:ARRAY TYPE)."),
    ("vec", "A vector is a keyword like :VEC3, or (:VEC TYPE N)."),
    ("mat matrix", "A matrix is a keyword like :MAT3 or :MAT2X4, with its columns first."),
    ("atomic atomic<u32> atomic<i32> atomic_uint", "There are no atomic types: atomics work on a plain :INT or :UINT in a buffer or a &SHARED variable."),
];

fn scalar(name: &str) -> Option<Scalar> {
    let (scalar, shape) = named_type(look_up(SCALARS, name).unwrap_or(name))?;
    (shape == Shape::SCALAR).then_some(scalar)
}

fn scalar_of_letter(letter: &str) -> Option<Scalar> {
    scalar(look_up(LETTERS, letter).unwrap_or(letter.trim_matches(['<', '>'])))
}

/// The scalar, vector or matrix that `name` is, in clsl or elsewhere.
fn number(name: &str) -> Option<(Scalar, Shape)> {
    let shape_of = |name: &str| Some(named_type(name)?.1);
    // `dvec3`, `u8vec4`, `vec3f`, `vec3<f32>` and `mat3x3f`.
    let marked = || {
        let (before, rest) = name.split_at(name.find("VEC").or(name.find("MAT"))?);
        let (shape, after) = [6, 4].into_iter().find_map(|length| {
            let (shape, after) = rest.split_at_checked(length)?;
            Some((shape_of(shape)?, after))
        })?;
        Some((scalar_of_letter(&format!("{before}{after}"))?, shape))
    };
    // HLSL's and CUDA's `float3`, and HLSL's `float4x3`, which has its rows first.
    let sized = || {
        let (start, columns) = name.split_at_checked(name.len().checked_sub(1)?)?;
        match start.strip_prefix("FLOAT").and_then(|rows| rows.strip_suffix('X')) {
            Some(rows) => Some((Scalar::Float, shape_of(&format!("MAT{columns}X{rows}"))?)),
            None => Some((scalar(start)?, shape_of(&format!("VEC{columns}"))?)),
        }
    };
    let alone = scalar(name).map(|scalar| (scalar, Shape::SCALAR));
    let found = named_type(name).or(alone).or_else(marked).or_else(sized);
    found.filter(|(scalar, shape)| *scalar == Scalar::Float || !shape.is_matrix())
}

fn word(form: &Form) -> Option<&str> {
    form.keyword().or(form.name())
}

/// How clsl spells the type that `form` is, here or elsewhere.
pub fn translation(form: &Form) -> Option<String> {
    if let Some(name) = word(form) {
        return number(name).map(|(scalar, shape)| spell_number(scalar, shape));
    }
    let (head, parts) = form.list()?.split_first()?;
    let element = |form: &Form| translation(form).or(form.name().map(String::from));
    match (word(head)?, parts) {
        ("UNSIGNED-BYTE", [bits]) => number(&format!("U{bits}")),
        ("SIGNED-BYTE", [bits]) => number(&format!("I{bits}")),
        ("ATOMIC", [inner]) => number(word(inner)?),
        (kind @ ("ARRAY" | "SIMPLE-ARRAY" | "VECTOR" | "VEC"), [first, rest @ ..]) => {
            let (element, lengths) = match (translation(first), rest) {
                (None, [last]) if translation(last).is_some() => (element(last)?, &parts[..1]),
                _ => (element(first)?, rest),
            };
            let lengths = match lengths.iter().map(Form::brief).collect::<Vec<_>>().join(" ") {
                open if matches!(&*open, "" | "*" | "(*)") => String::new(),
                several if lengths.len() > 1 => format!(" ({several})"),
                one => format!(" {one}"),
            };
            let kind = if kind == "VEC" { kind } else { "ARRAY" };
            return Some(format!("(:{kind} {element}{lengths})"));
        }
        (vector, [inner]) => number(&format!("{vector}<{}>", word(inner)?)),
        _ => None,
    }
    .map(|(scalar, shape)| spell_number(scalar, shape))
}

/// For a `form` that stands where a type should, and is none.
pub fn for_type(form: &Form) -> Option<String> {
    let head = form.list().and_then(<[Form]>::first).unwrap_or(form);
    let translated = translation(form).map(|ty| format!(" Did you mean {ty}?"));
    let nearest = || Some(did_you_mean(form.keyword()?, ":", type_keywords()));
    translated.or_else(|| advise(OTHERS, word(head)?)).or_else(nearest)
}

/// For a call of `name` that makes, or converts to, a type of another language.
pub fn for_constructor(name: &str) -> Option<String> {
    let (scalar, shape) = number(name.strip_prefix("MAKE_").unwrap_or(name))?;
    let spelt = spell_number(scalar, shape);
    Some(match spelt.strip_prefix(':') {
        Some("BOOL") => " Compare it, as in (/= X 0).".into(),
        Some(_) if shape.is_matrix() => {
            format!(" Use ({} ...), which goes by columns.", &spelt[1..])
        }
        Some(constructor) => format!(" Use ({constructor} ...)."),
        None => format!(" VEC makes a vector of any scalar: (VEC ({} X) ...).", scalar.name()),
    })
}

/// Why an image or a texture cannot be written at `form`, which is not a shader's own parameter.
pub fn misplaced_image(form: &Form) -> Option<String> {
    let (what, entry) = match form.list().and_then(<[Form]>::first).unwrap_or(form).keyword()? {
        kind @ ("TEXTURE-2D" | "TEXTURE-3D" | "TEXTURE-2D-ARRAY" | "TEXTURE-CUBE" | "SHADOW-2D"
        | "SHADOW-2D-ARRAY" | "SHADOW-CUBE") => {
            ("a texture", format!("(NAME :{kind}), with no :STORAGE"))
        }
        kind @ ("IMAGE-2D" | "IMAGE-3D" | "IMAGE-2D-ARRAY" | "IMAGE-CUBE") => {
            ("an image", format!("like (NAME (:{kind} :RGBA8) :STORAGE :READ)"))
        }
        _ => return None,
    };
    Some(format!(
        "{what} is a &UNIFORM entry of its own, {entry}. No array, struct or variable can hold \
         one, so give each its own entry. To pass one to a function, leave the parameter's type out."
    ))
}
