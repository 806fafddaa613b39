//! The table of the built-ins that are no primitive: special forms, and what makes or names data.

use super::typer::Typer;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::Form;
use crate::tree::AtomicKind;
use Handler::{Accessor, Function, Place};

pub struct Special {
    pub name: &'static str,
    pub arguments: &'static str,
    pub doc: &'static str,
    /// The least and most arguments.
    pub(super) counts: (usize, usize),
    pub(super) handler: Handler,
}

#[derive(Clone, Copy)]
pub(super) enum Handler {
    /// It elaborates its own arguments.
    Form(fn(&mut Elaborator, Call) -> Values),
    /// As `Form`, and it can be the target of `setf`.
    Place(fn(&mut Elaborator, Call) -> Values),
    /// Its arguments are evaluated, so it can be passed as a function.
    Function(fn(&mut Typer, &Form, &[Argument]) -> Option<Meaning>),
    /// As `Function`, but its first argument stays a place, of which it names a part.
    Accessor(fn(&mut Typer, &Form, &[Argument]) -> Option<Meaning>),
}

/// A table of rows, each `"NAME" "arguments" "doc" least, most, handler;`.
macro_rules! specials {
    ($($name:literal $arguments:literal $doc:literal $least:expr, $most:expr, $handler:expr;)*) => {
        &[$(Special { name: $name, arguments: $arguments, doc: $doc, counts: ($least, $most), handler: $handler }),*]
    };
}

/// A row for each constructor, which is named after its type.
macro_rules! constructors {
    ($doc:literal $($name:literal)*) => {
        specials! { $($name "part ..." $doc 1, MANY, Function(|e, form, x| e.construct($name, form, x));)* }
    };
}

const MANY: usize = usize::MAX;

/// Each table, under its heading in the manual.
pub const TABLES: &[(&str, &[Special])] = &[
    ("Places and data", DATA),
    ("Binding and control", CONTROL),
    ("Atomics", ATOMICS),
    ("Tiles", TILES),
    ("Gradients", GRADIENTS),
    ("Debugging", DEBUGGING),
    ("Vector constructors", VECTORS),
    ("Matrix constructors", MATRICES),
];

pub fn find(name: &str) -> Option<&'static Special> {
    for (_, rows) in TABLES {
        for row in *rows {
            if row.name.len() == name.len() && row.name == name {
                return Some(row);
            }
        }
    }
    None
}

const DATA: &[Special] = specials! {
    "AREF" "array index ..." "An element of an array or vector, or a matrix's column and row. Out of range it reads as zero and is not written."
        2, MANY, Accessor(|e, form, x| e.aref(form, x));
    "SETF" "place value ..." "Stores each value in turn, and gives the last." 0, MANY, Handler::Form(|e, call| e.setf_form(call));
    "X" "vector" "Its first component." 1, 1, Accessor(|e, form, x| e.components(&x[0], &[0], form));
    "Y" "vector" "Its second component." 1, 1, Accessor(|e, form, x| e.components(&x[0], &[1], form));
    "Z" "vector" "Its third component." 1, 1, Accessor(|e, form, x| e.components(&x[0], &[2], form));
    "W" "vector" "Its fourth component." 1, 1, Accessor(|e, form, x| e.components(&x[0], &[3], form));
    "SWIZZLE" "vector :xyzw" "The components that the keyword spells." 2, 2, Place(|e, call| e.swizzle_form(call));
    "VREF" "array index ... width" "2 or 4 neighbouring scalars as a vector, each range-checked; one wide access where aligned and in range."
        3, MANY, Place(|e, call| e.vref_form(call));
    "INCF" "place [delta]" "Adds to the place, by default 1, and gives the sum." 1, 2, Handler::Form(|e, call| e.modify_form(call, "+"));
    "DECF" "place [delta]" "Subtracts from the place, by default 1, and gives the difference." 1, 2, Handler::Form(|e, call| e.modify_form(call, "-"));
    "SETQ" "variable value ..." "`setf` for variables." 0, MANY, Handler::Form(|e, call| e.setf_form(call));
    "PSETF" "place value ..." "Works out every value, then stores them." 0, MANY, Handler::Form(|e, call| e.psetf_form(call));
    "ROTATEF" "place ..." "Gives each place the next one's value, and the last the first's." 0, MANY, Handler::Form(|e, call| e.rotatef_form(call));
    "WITH-SLOTS" "(slot ...) struct form ..." "Names the struct's own slots; an entry `(name slot)` renames one." 2, MANY, Handler::Form(|e, call| e.with_slots_form(call));
    "LENGTH" "array" "The count of its elements, over all its axes, as a `:uint`." 1, 1, Function(|e, form, x| e.array_length(form, &x[0]));
    "ARRAY-DIMENSION" "array axis" "The length of one axis, as a `:uint`." 2, 2, Function(|e, form, x| e.array_dimension(form, &x[0], &x[1]));
    "SUBSEQ" "array start [end]" "That part of the array's first axis, itself and no copy. It is cut short at the array's end."
        2, 3, Accessor(|e, form, x| e.subseq(form, x));
    "MAKE-ARRAY" "length [:element-type type] [:initial-element value]" "A local array, of zeros by default. For several axes the length is `(list n m ...)`."
        1, MANY, Handler::Form(|e, call| e.make_array_form(call));
    "VEC" "part ..." "A vector of any scalar type, from 2 to 4 components in scalars and vectors." 1, 4, Function(|e, form, x| e.construct("VEC", form, x));
    "BYTE" "size position" "Names bits, for `ldb` and `dpb`." 2, 2, Function(|e, _, x| e.byte(x));
    "THE" "type form" "States the form's type." 2, 2, Place(|e, call| e.the_form(call));
    "COERCE" "value type" "Converts a number to the type, as `float` and its kin do." 2, 2, Handler::Form(|e, call| e.coerce_form(call));
    "TYPE-OF" "form" "Stands where a type does, for the form's type. The form does not run." 1, 1, Handler::Form(|e, call| e.type_of_form(call));
    "BITCAST" "type number" "The same bits as another type: by components, or regrouped with the first component lowest." 2, 2, Handler::Form(|e, call| e.bitcast_form(call));
};

const CONTROL: &[Special] = specials! {
    "LET" "((name value) ...) form ..." "Binds variables, each to a copy." 1, MANY, Handler::Form(|e, call| e.let_form(call, false));
    "LET*" "((name value) ...) form ..." "Binds variables in turn, each seeing the earlier ones." 1, MANY, Handler::Form(|e, call| e.let_form(call, true));
    "WHEN" "test form ..." "Runs the forms if the test holds. It gives no value." 1, MANY, Handler::Form(|e, call| e.when_form(call, true));
    "UNLESS" "test form ..." "Runs the forms if the test does not hold. It gives no value." 1, MANY, Handler::Form(|e, call| e.when_form(call, false));
    "IF" "test then [else]" "Runs one arm. It gives a value if both arms give one of the same type." 2, 3, Handler::Form(|e, call| e.if_form(call));
    "COND" "(test form ...) ..." "Runs the first clause whose test holds." 0, MANY, Handler::Form(|e, call| e.cond_form(call));
    "CASE" "integer (keys form ...) ..." "Runs the first clause with that key, a literal or a constant, or else an `otherwise` clause." 1, MANY, Handler::Form(|e, call| e.case_form(call));
    "TYPECASE" "value (type form ...) ..." "Compiles only the first clause whose type the value has, or else an `otherwise` clause." 1, MANY, Handler::Form(|e, call| e.typecase_form(call, false));
    "ETYPECASE" "value (type form ...) ..." "As `typecase`, and refuses a value that no clause is for." 1, MANY, Handler::Form(|e, call| e.typecase_form(call, true));
    "AND" "test ..." "Whether all hold; it stops at the first that does not." 0, MANY, Handler::Form(|e, call| e.short_circuit(call, true));
    "OR" "test ..." "Whether any holds; it stops at the first that does." 0, MANY, Handler::Form(|e, call| e.short_circuit(call, false));
    "PROGN" "form ..." "Runs the forms, and gives the last one's values." 0, MANY, Handler::Form(|e, call| e.progn(call.arguments, call.env, call.want));
    "PROG1" "form ..." "Runs the forms, and gives the first one's value." 1, MANY, Handler::Form(|e, call| e.prog1_form(call));
    "DOTIMES" "(name count [result]) form ..." "Counts from 0 below the count." 1, MANY, Handler::Form(|e, call| e.dotimes_form(call));
    "DO" "((name first [next]) ...) (end-test result ...) form ..." "Loops until the test holds, stepping the variables together." 2, MANY, Handler::Form(|e, call| e.do_form(call, false));
    "DO*" "((name first [next]) ...) (end-test result ...) form ..." "As `do`, binding and stepping the variables in turn." 2, MANY, Handler::Form(|e, call| e.do_form(call, true));
    "LOOP" "form-or-clause ..." "Loops until `return`, or as its clauses say." 0, MANY, Handler::Form(|e, call| e.loop_form(call));
    "BLOCK" "name form ..." "A block that `return-from` leaves." 1, MANY, Handler::Form(|e, call| e.block_form(call));
    "RETURN" "[value]" "Leaves the innermost loop." 0, 1, Handler::Form(|e, call| e.return_from("NIL", call.arguments.first(), call));
    "RETURN-FROM" "name [value]" "Leaves the shader, function or block of that name." 1, 2, Handler::Form(|e, call| e.return_from_form(call));
    "VALUES" "value ..." "Several values." 0, MANY, Handler::Form(|e, call| e.values_form(call));
    "MULTIPLE-VALUE-BIND" "(name ...) values form ..." "Binds a form's values." 2, MANY, Handler::Form(|e, call| e.multiple_value_bind_form(call));
    "FLET" "((name (parameter ...) form ...) ...) form ..." "Local functions." 1, MANY, Handler::Form(|e, call| e.flet_form(call, false));
    "LABELS" "((name (parameter ...) form ...) ...) form ..." "Local functions that see one another, though none may lead to itself." 1, MANY, Handler::Form(|e, call| e.flet_form(call, true));
    "LAMBDA" "(parameter ...) form ..." "A function, which sees the variables around it." 1, MANY, Handler::Form(|e, call| e.lambda_form(call));
    "FUNCTION" "name" "The function of that name, to pass on." 1, 1, Handler::Form(|e, call| e.function_form(call));
    "FUNCALL" "function argument ..." "Calls a function that was passed." 1, MANY, Handler::Form(|e, call| e.funcall_form(call));
    "BUILT-IN" "name argument ..." "Calls the built-in function of that name, though a definition shadows it." 1, MANY, Handler::Form(|e, call| e.built_in_form(call));
    "MACROLET" "((name lambda-list form ...) ...) form ..." "Local macros." 1, MANY, Handler::Form(|e, call| e.macrolet_form(call));
    "SYMBOL-MACROLET" "((name form) ...) form ..." "Names that stand for forms." 1, MANY, Handler::Form(|e, call| e.symbol_macrolet_form(call));
};

// An atomic counts its own arguments, after it has taken off the order.
const ATOMICS: &[Special] = specials! {
    "ATOMIC-INCF" "place [delta] [:order order]" "Adds, by default 1, and gives the old value, as all but `atomic-store` do." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Add));
    "ATOMIC-DECF" "place [delta] [:order order]" "Subtracts, by default 1, and gives the old value." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Subtract));
    "ATOMIC-MIN" "place value [:order order]" "Keeps the lesser." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Min));
    "ATOMIC-MAX" "place value [:order order]" "Keeps the greater." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Max));
    "ATOMIC-LOGAND" "place value [:order order]" "Keeps the bits set in both." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::And));
    "ATOMIC-LOGIOR" "place value [:order order]" "Sets bits." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Or));
    "ATOMIC-LOGXOR" "place value [:order order]" "Flips bits." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Xor));
    "ATOMIC-EXCHANGE" "place value [:order order]" "Stores the value." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Exchange));
    "COMPARE-AND-SWAP" "place old new [:order order]" "Stores `new` if the place has the bits of `old`." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::CompareAndSwap));
    "ATOMIC-LOAD" "place [:order order]" "Reads the place atomically." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Load));
    "ATOMIC-STORE" "place value [:order order]" "Writes, and gives no value." 0, MANY, Handler::Form(|e, call| e.atomic_form(call, AtomicKind::Store));
    "ATOMIC-UPDATE" "place function [:order order]" "Stores the function of the old value, trying again until no other write comes between." 0, MANY, Handler::Form(|e, call| e.atomic_update_form(call));
    "WORKGROUP-UNIFORM-LOAD" "place" "A barrier, a read of a shared place, and a barrier. Its indices must be uniform, and its value is." 1, 1, Handler::Form(|e, call| e.workgroup_uniform_load_form(call));
};

const TILES: &[Special] = specials! {
    "MAKE-TILE" "(rows columns) value" "A tile with that scalar in every element." 2, 2, Handler::Form(|e, call| e.make_tile_form(call));
    "TILE-LOAD" "array row column (rows columns)" "The tile that starts at that element of a buffer's matrix, with zeros past its edges." 4, 4, Handler::Form(|e, call| e.tile_load_form(call));
    "TILE-STORE" "array row column tile" "Writes the tile from that element on, as far as the matrix goes. It gives no value." 4, 4, Handler::Form(|e, call| e.tile_store_form(call));
    "TILE-MULTIPLY" "left right [sums]" "The matrix product, in 32 bits, added to `sums`." 2, 3, Function(|e, form, x| e.multiply_tiles(form, x));
    "TILE-MAP" "function tile ..." "The function of each element of the tiles, and of its row and column if it has two more parameters." 2, MANY, Handler::Form(|e, call| e.tile_map_form(call));
    "TILE-REDUCE" "function tile axis" "Combines along the axis by `+`, `*`, `max` or `min`, and leaves it a length of 1." 3, 3, Handler::Form(|e, call| e.tile_reduce_form(call));
    "TILE-BROADCAST" "tile (rows columns)" "The tile, repeated along its axes of length 1." 2, 2, Handler::Form(|e, call| e.tile_broadcast_form(call));
};

const GRADIENTS: &[Special] = specials! {
    "GRADIENT" "function x" "The gradient at `x` of a function with a float result, in `x`'s own type; and the function's value."
        2, 2, Handler::Form(|e, call| e.derivative_form(call, true));
    "DERIVATIVE" "function x [direction]" "How fast the function's value changes as `x` moves in that direction, by default 1; and the value."
        2, 3, Handler::Form(|e, call| e.derivative_form(call, false));
    "WITH-DERIVATIVE" "(name value) ((change x) ...) form ..." "Gives the value. For derivatives, the forms say how much it changes when each `x` does by `change`."
        3, MANY, Handler::Form(|e, call| e.with_derivative_form(call));
};

const DEBUGGING: &[Special] = specials! {
    "FORMAT" "t text argument ..." "Prints, with `~a`, `~d`, `~x`, `~f`, `~%` and `~~`." 2, MANY, Handler::Form(|e, call| e.format_form(call));
    "ASSERT" "test [text argument ...]" "Reports to the host if the test fails, and goes on." 1, MANY, Handler::Form(|e, call| e.assert_form(call));
};

const VECTORS: &[Special] = constructors! {
    "From scalars and vectors in order, or from one scalar for all."
    "VEC2" "VEC3" "VEC4" "IVEC2" "IVEC3" "IVEC4" "UVEC2" "UVEC3" "UVEC4" "BVEC2" "BVEC3" "BVEC4"
};

const MATRICES: &[Special] = constructors! {
    "By columns, from scalars and vectors; or from one scalar for the diagonal; or from a matrix, cut short or filled out from the identity."
    "MAT2" "MAT3" "MAT4" "MAT2X2" "MAT2X3" "MAT2X4" "MAT3X2" "MAT3X3" "MAT3X4" "MAT4X2" "MAT4X3" "MAT4X4"
};
