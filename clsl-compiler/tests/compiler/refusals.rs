//! Each mistake gives one error, at the right form, that names the mend.

use crate::support::{accepted, compile_text, refused, shader};
use clsl_compiler::ErrorKind::{self, *};

#[test]
fn mistakes_in_a_body() {
    let cases: &[(&str, ErrorKind, &str, &str)] = &[
        ("(incf totl)", UnknownName, "totl", "Did you mean TOTAL?"),
        ("(ash totl (- i))", UnknownName, "totl", "Did you mean TOTAL?"),
        ("(barier)", UnknownName, "barier", "Did you mean BARRIER?"),
        ("(clampp i 0 1)", UnknownName, "clampp", "Did you mean CLAMP?"),
        ("(input 0)", UnknownName, "input", "(AREF INPUT ...)"),
        ("(%negate i)", UnknownName, "%negate", "no function"),
        ("(the :flaot 1)", UnknownName, ":flaot", "Did you mean :FLOAT?"),
        ("(make-pair :lft 1)", UnknownName, ":lft", "Did you mean :LEFT?"),
        ("(return)", UnknownName, "(return)", "(RETURN-FROM S)"),
        ("(the :f32 1)", UnknownName, ":f32", "Did you mean :FLOAT?"),
        ("(when true)", UnknownName, "true", "T and NIL"),
        ("(let ((first 1) (second first)))", UnknownName, "first", "LET*"),
        ("(1+ position.x)", UnknownName, "position.x", "(X POSITION)"),
        ("(* i 2.0)", Type, "2.0", "(FLOAT I)"),
        ("(setf (aref floats 0) (floor (aref floats 0)))", Type, "(floor", "FFLOOR"),
        ("(the :int64 (floor 1d12))", Type, "(floor", "(INT64 (FFLOOR ...))"),
        ("(loop repeat 4 (incf total))", Syntax, "(incf", "needs DO"),
        ("(format t \"{}\" i)", Syntax, "i", "Write ~A"),
        ("(aref input (global-invocation-id))", Type, "(global", "(X ...)"),
        ("(image-load picture (global-invocation-id))", Type, "(global", "SWIZZLE"),
        ("(+ i 1.5)", Type, "1.5", "one type"),
        ("(+ (vec2 0) (vec3 0))", Type, "(vec3", "one size"),
        ("(/ i 2)", Type, "i", "FLOOR or TRUNCATE"),
        ("(- i)", Type, "(- i)", "negates a :UINT"),
        ("(when i (barrier))", Type, "i", "must be a :BOOL"),
        ("(when (< (vec2 0) 1))", Type, "(<", "ALL or ANY"),
        ("(length (vec3 1))", Type, "(vec3", "NORM"),
        ("(setf (aref floats 0) i)", Type, "i", "(FLOAT ...)"),
        ("(aref input 1.5)", Type, "1.5", "an index is an integer"),
        ("(aref input 1 2)", Type, "2", "more indices"),
        ("(sin 1d0)", Type, "1d0", "no such function of a :DOUBLE"),
        ("(normalize (uvec2 i))", Type, "(uvec2", "NORMALIZE takes floats"),
        ("(vec3 1 2)", Type, "(vec3", "2 components"),
        ("(* (mat2x3 1) (vec3 1))", Type, "(*", "as many columns"),
        ("(setf total (floor 2.5))", Type, "(floor", "(UINT ...)"),
        ("(bitcast :uint 1d0)", Type, "1d0", "32 bits"),
        ("(let ((f (if (> n 0) (function +) (function -)))))", Type, "(if", "when it is compiled"),
        ("(setf total -1)", Literal, "-1", "0 to 4294967295"),
        ("(let ((big 3000000000)))", Literal, "3000000000", "(UINT ...)"),
        ("(half 1e9)", Literal, "1e9", ":HALF"),
        ("(loop for k below n by 0)", Literal, "0", "above 0"),
        ("(setf total (when (> n 0) 1))", NoValue, "(when", "only one arm"),
        ("(setf total (if (> n 0) 1))", NoValue, "(if", "an arm is missing"),
        ("(setf total (if (> n 0) i t))", NoValue, "(if", "one arm gives :UINT and another :BOOL"),
        ("(setf total (loop for k below n when (> k i) return k))", NoValue, "(loop", "FINALLY"),
        ("(setf total (barrier))", NoValue, "(barrier)", "no value"),
        ("(multiple-value-bind (a b) (+ 1 2))", NoValue, "(+ 1 2)", "2 values"),
        ("(make-array n)", NotConstant, "n", "not known until the shader runs"),
        ("(dotimes (k n) (declare (unroll)))", NotConstant, "(dotimes", "UNROLL"),
        ("(case i (n 1))", NotConstant, "n", "Use COND"),
        ("(setf (aref input 0) 1)", Access, "input", ":STORAGE :READ-WRITE"),
        ("(atomic-incf (aref input 0))", Access, "input", ":STORAGE :READ-WRITE"),
        ("(incf n)", Access, "n", "plain uniform"),
        ("(incf size)", Access, "size", "constant"),
        ("(dotimes (k 3) (incf k))", Access, "k", "stepped by its loop"),
        ("(loop for k below 3 finally (setf total k))", Access, "k", "FINALLY"),
        ("(let ((k 2)) (make-array k) (incf k))", Access, "k", "its length"),
        ("(image-store picture (ivec2 0) (vec4 0))", Access, "picture", ":STORAGE :READ-WRITE"),
        ("(workgroup-uniform-load (aref output 0))", Access, "(aref", "&SHARED"),
        (
            "(let ((p (aref pairs 0))) (incf (pair-left p)))",
            LostWrite,
            "(incf",
            "P, which is a copy",
        ),
        (
            "(dotimes (k 2) (let ((p (aref pairs k))) (setf (pair-left p) (pair-right p))))",
            LostWrite,
            "(setf",
            "copy",
        ),
        (
            "(flet ((clear (p) (setf (pair-left p) 0))) (clear (aref pairs 0)))",
            LostWrite,
            "(setf",
            "copy",
        ),
        ("(let ((copy tile)) (setf (aref copy 0) 1))", LostWrite, "(setf", "copy"),
        (
            "(setf (pair-left (if (> n 0) (aref pairs 0) (aref pairs 1))) 1)",
            LostWrite,
            "(pair-left",
            "lost",
        ),
        ("(atomic-incf i)", Atomic, "(atomic-incf", "this invocation's own"),
        ("(atomic-incf (aref floats 0) 1.0)", Atomic, "(atomic-incf", ":ENABLE (:FLOAT-ATOMICS)"),
        ("(atomic-incf (aref pairs 0))", Atomic, "(atomic-incf", "a PAIR"),
        ("(atomic-load total :order :release)", Atomic, ":release", ":ACQUIRE"),
        ("(atomic-store total 1 :order :acq-rel)", Atomic, ":acq-rel", ":RELEASE"),
        ("(atomic-incf total :order :seq-cst)", Atomic, ":seq-cst", "Vulkan has no"),
        ("(frag-coord)", Stage, "(frag-coord)", "only in fragment"),
        ("(let () (declare (optimize (safety 0))))", Unsafe, "(safety 0)", "unsafe"),
        (
            "(labels ((f (k) (g k)) (g (k) (f k))) (f 1))",
            Recursion,
            "(f k)",
            "F calls itself, through G",
        ),
        ("(barrier 1)", Syntax, "(barrier 1)", "no arguments"),
        ("(compare-and-swap total 1)", Syntax, "(compare", "PLACE OLD NEW"),
        ("(let (a 1))", Syntax, "1", "(NAME VALUE)"),
        ("(setf (+ i 1) 2)", Syntax, "(+ i 1)", "not a place"),
        ("(setf (swizzle (aref pairs 0) :xq) 2)", Syntax, ":xq", "XYZW"),
        ("(loop for k below 3 colect k)", Syntax, "colect", "no clause"),
        ("(format t \"~a ~a\" i)", Syntax, "\"~a", "more directives"),
        ("(format t \"~s\" i)", Syntax, "\"~s", "~S is no directive"),
        ("(let () (declare (precse)))", Syntax, "(precse)", "Did you mean PRECISE?"),
        ("(let ((a 1) (a 2)))", Clash, "a", "twice"),
        ("(macrolet ((m () (error \"no good\"))) (m))", Macro, "(m)", "no good"),
        ("(macrolet ((m (k) `(+ ,k t))) (m i))", Type, "(m i)", "the macro M"),
    ];
    for (body, kind, underlined, words) in cases {
        refused(&shader("", body), *kind, underlined, words);
    }
}

#[test]
fn mistakes_in_definitions() {
    let cases: &[(&str, &str, ErrorKind, &str, &str)] = &[
        ("(defun f (k) (f k))", "", Recursion, "(f k)", "F calls itself"),
        ("(defun f (k) (g k)) (defun g (k) (f k))", "(f 1) (g 1)", Recursion, "(f k)", "through G"),
        ("(defconstant a (+ b 1)) (defconstant b a)", "(+ a b)", Recursion, "a", "A uses B uses A"),
        ("(defstruct node (next node))", "(make-node)", Recursion, "node", "itself"),
        ("(defun unused (k) (sqr k))", "", UnknownName, "sqr", "in function UNUSED"),
        (
            "(defun half-of (k) (/ k 2))",
            "(half-of 1.0) (half-of i) (half-of n)",
            Type,
            "k",
            "reached through (HALF-OF I)",
        ),
        ("(defun f ((k :float)) k)", "(f i)", Type, "i", "the parameter K of F is :FLOAT"),
        ("(defun f (k) k)", "(f)", Syntax, "(f)", "(F K)"),
        ("(defconstant +big+ 300)", "(+ (uint8 1) +big+)", Literal, "+big+", ":UINT8"),
        (
            "(defconstant +id+ (workgroup-id))",
            "(x +id+)",
            NotConstant,
            "(workgroup-id)",
            "DEFCONSTANT",
        ),
        (
            "(defconstant +table+ #(1 2))",
            "(setf (aref +table+ 0) 1)",
            Access,
            "+table+",
            "constant",
        ),
        ("(defun f ()) (defun f ())", "(f)", Clash, "f", "twice"),
        ("(defvar v 1)", "", Syntax, "(defvar", "A library holds"),
    ];
    for (definitions, body, kind, underlined, words) in cases {
        refused(&shader(definitions, body), *kind, underlined, words);
    }
}

#[test]
fn mistakes_in_options_and_parameters() {
    let cases: &[(&str, ErrorKind, &str, &str)] = &[
        ("(:compte) ()", Syntax, ":compte", "Did you mean :COMPUTE?"),
        (
            "(:compute :workgroup-sise (1)) ()",
            Syntax,
            ":workgroup-sise",
            "Did you mean :WORKGROUP-SIZE?",
        ),
        ("(:compute :workgroup-size (0)) ()", Limit, "0", "from 1"),
        ("(:compute :unsafe t) ()", Unsafe, ":unsafe", "unsafe"),
        ("(:compute) (&unifrom (a :int)) (1+ a)", Syntax, "&unifrom", "Did you mean &UNIFORM?"),
        ("(:compute) (&uniform (a (:array :int))) (aref a 0)", Type, "(a (:array", ":STORAGE"),
        ("(:compute) (&uniform (a :int :storage :reed))", Syntax, "(a :int", "Did you mean :READ?"),
        ("(:compute) (&uniform (a (:array :bool) :storage :read))", Type, ":bool", ":UINT"),
        (
            "(:compute) (&uniform (a (:array :int k) :storage :read) &constant (k :uint))",
            NotConstant,
            "(:array",
            "&CONSTANT",
        ),
        (
            "(:compute) (&uniform (a :uint64 :storage :read-write)) (atomic-incf a)",
            Atomic,
            "(atomic",
            ":INT64-ATOMICS",
        ),
        ("(:compute) (&shared (a (:array :int)))", Type, "(:array", "needs a length"),
        ("(:compute) (&uniform (a :int) &shared (a :int))", Clash, "a", "twice"),
        ("(:vertex) (&shared (a :int)) (vec4 0)", Stage, "(a :int)", "only in compute"),
        ("(:vertex) () (barrier) (vec4 0)", Stage, "(barrier)", "only in compute"),
        (
            "(:vertex) () (vec4 (float (global-invocation-id)) 1)",
            Stage,
            "(global",
            "only in compute",
        ),
        (
            "(:fragment) () (memory-barrier) (group-memory-barrier) (vec4 0)",
            Stage,
            "(group",
            "only in compute",
        ),
        (
            "(:vertex) (&uniform (a :int :storage :read-write)) (vec4 0)",
            Stage,
            "(a :int",
            "Writing",
        ),
        ("(:vertex) () (values (vec3 0) 1)", Type, "(vec3", ":VEC4"),
        ("(:fragment) ()", NoValue, "s", "a colour"),
    ];
    for (rest, kind, underlined, words) in cases {
        refused(&format!("(define-shader s {rest})"), *kind, underlined, words);
    }
}

#[test]
fn independent_mistakes_are_all_reported_and_lead_to_no_others() {
    let body = "(let ((a (sqr n)) (b #xFFFFFFFF))
                  (setf total (logand a b))
                  (when (< a 3) (barrier))
                  (when (< i 3) (barrier))
                  (setf (aref input 0) (+ n 0.5)))";
    let (output, refusals) = compile_text(&shader("", body));
    let kinds: Vec<ErrorKind> = refusals.iter().map(|refusal| refusal.kind).collect();
    assert_eq!(kinds, [UnknownName, Type, Access, Uniformity], "{refusals:#?}");
    assert!(output.shaders[0].code.is_none());
    assert_eq!(output.shaders[0].parameters.len(), 8, "Rust still gets its struct");
}

#[test]
fn near_misses_are_accepted() {
    for body in [
        "(setf total (ash n (- i)))",
        "(setf total (loop for k from 1 when (> (* k k) n) return k))",
        "(setf total (do ((k 0 (1+ k))) (nil) (when (> k n) (return k))))",
        "(setf total (uint #xFFFFFFFF) (aref floats 0) (bitcast :float #xFF800000))",
        "(let ((x (uvec2 i))) (setf total (x x)))",
        "(if (> n 0) (setf total 1) (setf (aref floats 0) 2))",
        "(let ((p (aref pairs 0))) (incf (pair-left p)) (setf (aref pairs 1) p))",
        "(let ((p (aref pairs 0))) (dotimes (k 2) (setf total (pair-left p)) (incf (pair-left p))))",
        "(with-slots (left) (aref pairs 0) (atomic-incf left))",
        "(flet ((each (f) (dotimes (k 2) (funcall f k)))) (each (lambda (a) (each (lambda (b) (incf total (* a b)))))))",
        "(flet ((barrier (k) (incf total k))) (when (< i 3) (barrier 1)))",
        "(flet ((zeros (k) (make-array (* 2 k) :element-type :uint))) (setf total (aref (zeros size) i)))",
        "(do ((k 32 (ash k -1))) ((zerop k)) (declare (unroll)) (barrier))",
        "(dotimes (a size) (declare (unroll)) (loop (declare (unroll)) for b to a do (barrier)))",
        "(setf total (block b (dotimes (k n) (when (= k i) (return-from b k))) (loop)))",
    ] {
        accepted(&shader("", body));
    }
}
