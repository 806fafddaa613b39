//! What the warning says, and where. Which shaders get it is tested against the checked device.

use super::Compiled;
use clsl_compiler::Warning::Race;

fn shader(size: &str, body: &str) -> String {
    format!(
        "(defstruct span (low :uint) (high :uint))
         (define-shader s (:compute :workgroup-size {size})
             (&uniform (out (:array :uint) :storage :read-write)
                       (spans (:array span) :storage :read-write)
                       (picture (:image-2d :r32ui) :storage :read-write)
                       (n :uint) (is-on :bool) (corner :ivec2)
              &constant (width :uint)
              &shared (tile (:array :uint 64)) (square (:array :uint (8 9))) (total :uint)
                      (points (:array :uvec3 64)) (pairs (:array span 64)))
           (let ((me (local-invocation-index))
                 (i (x (global-invocation-id))))
             {body}))"
    )
}

fn compiled(body: &str) -> Compiled {
    Compiled::new(&[&shader("(64)", body)])
}

#[test]
fn it_names_the_element_both_forms_both_invocations_and_the_mend() {
    let compiled = compiled("(setf (aref tile me) n) (setf (aref out i) (aref tile (- 63 me)))");
    assert_eq!(
        compiled.only().message,
        "[:race] in shader S: two invocations race on element 63 of TILE: invocation 63 writes it in \
         (SETF (AREF TILE ME) N), and invocation 0 reads it in (AREF TILE (- 63 ME)), with nothing to \
         order them. Put a (BARRIER) after the first and before the second, where every invocation \
         reaches it."
    );
    compiled.warns(Race, "(aref tile (- 63 me))", "");
    assert_eq!(compiled.noted(), ["(setf (aref tile me) n)"]);
}

#[test]
fn a_place_is_named_as_the_source_would() {
    for (place, words) in [
        ("total", "race on TOTAL:"),
        ("(aref square 2 7)", "element (2 7) of SQUARE"),
        ("(z (aref points 5))", "component Z of element 5 of POINTS"),
        ("(span-high (aref pairs 5))", "element 5 of PAIRS.HIGH"),
        ("(span-high (aref spans 5))", "slot HIGH of element 5 of SPANS"),
    ] {
        compiled(&format!("(setf {place} me)")).warns(Race, "(setf", words);
    }
    let body = "(image-store picture (uvec2 3 (floor (y (local-invocation-id)) 2)) n)";
    let words = "texel (3 0) of PICTURE: invocation (0 0) writes it";
    Compiled::new(&[&shader("(1 8)", body)]).warns(Race, "(image-store", words);
}

#[test]
fn each_cause_has_its_mend() {
    let exchange = |wait| {
        format!("(setf (aref out i) n) {wait} (setf (aref tile me) (aref out (logxor i 32)))")
    };
    for (body, words) in [
        ("(incf total)", "ATOMIC-INCF in place of INCF"),
        ("(setf total (+ total n))", "ATOMIC-INCF in place of INCF"),
        ("(when (= me 0) (incf (aref out 0) i))", "ATOMIC-INCF in place of INCF"),
        ("(setf total me)", "let only one of them write"),
        (
            "(setf (aref out me) i)",
            "the global id, (GLOBAL-INVOCATION-ID), in place of the local one",
        ),
        ("(loop for k from i below 999 by 64 do (setf (aref out k) n))", "(X (NUM-WORKGROUPS))"),
        ("(incf (aref tile me) (aref tile (logxor me 1)))", "Read into a variable first"),
        (
            "(dotimes (k 2) (setf (aref tile me) k) (barrier) (incf (aref out i) (aref tile 0)))",
            "Put a (BARRIER) at the end of the loop's body",
        ),
        ("(setf (aref out i) (aref out (1+ i)))", "write to another buffer"),
        ("(loop for k from me below 64 by 32 do (setf (aref tile k) n))", "the loop's step"),
        ("(setf (vref out (* 3 i) 4) (uvec4 n))", "places of its own"),
        (&exchange(""), "Put (MEMORY-BARRIER-BUFFER) and then (BARRIER) after the first"),
        (&exchange("(barrier)"), "Put (MEMORY-BARRIER-BUFFER) before the (BARRIER)"),
        (
            &exchange("(memory-barrier-buffer) (subgroup-barrier)"),
            "in place of the (SUBGROUP-BARRIER)",
        ),
    ] {
        compiled(body).warns(Race, "(", words);
    }
}

#[test]
fn what_it_needs_of_the_dispatch_is_stated() {
    for (body, words) in [
        ("(setf (aref out me) i)", "when there are several workgroups, such as 3."),
        ("(setf (aref out me) i)", "invocation 0 of workgroup 1"),
        ("(when (< me n) (setf total me))", "when N is 8192."),
        ("(when (= n 7) (setf total me))", "when N is 7."),
        ("(when (= width 7) (setf total me))", "when WIDTH is 7."),
        ("(when (< (y corner) 9) (setf total me))", "when (Y CORNER) is 2."),
        ("(when is-on (setf total me))", "when IS-ON is T."),
        (
            "(setf (aref tile me) n) (when is-on (barrier)) (setf (aref out i) (aref tile 0))",
            "when IS-ON is NIL.",
        ),
        ("(when (subgroup-elect) (incf total))", "when a subgroup has 32 invocations."),
        ("(setf (aref out (1- (length out))) me)", "buffers have 1048576 elements."),
    ] {
        compiled(body).warns(Race, "(", words);
    }
    Compiled::new(&[&shader("(width)", "(setf total me)")]).warns(Race, "(", "when WIDTH is 64.");
}

#[test]
fn a_race_in_a_library_is_told_at_the_call() {
    let library = "(defun put (cells at) (setf (aref cells at) 1))
                   (defmacro fill (cells at) `(setf (aref ,cells ,at) 1))";
    let body = "(put tile me) (put tile (- 63 me))";
    let compiled = Compiled::new(&[&shader("(64)", body), library]);
    compiled.warns(Race, "(put tile (- 63 me))", "in (SETF (AREF CELLS AT) 1)");
    assert_eq!(compiled.noted(), ["(put tile me)"]);
    let body = "(fill tile me) (fill tile (- 63 me))";
    Compiled::new(&[&shader("(64)", body), library]).warns(Race, "", "element 63 of TILE");
}

#[test]
fn an_allow_hides_only_the_races_of_its_own_forms() {
    let allowed = "(let () (declare (allow :race)) (setf (aref tile 0) me))";
    compiled(allowed).is_silent();
    let both = format!("{allowed} (barrier) (setf (aref tile 1) me)");
    compiled(&both).warns(Race, "(setf (aref tile 1)", "element 1 of TILE");
}

#[test]
fn each_variable_is_told_of_once() {
    let body =
        "(setf total me) (setf (aref tile 0) me) (barrier) (setf total n) (setf (aref tile 1) n)";
    assert_eq!(compiled(body).output.diagnostics.len(), 2);
}

#[test]
fn a_shader_for_one_invocation_is_left_alone() {
    let shader = |options| {
        let text = format!(
            "(define-shader s (:compute {options}) (&uniform (n :uint :storage :read-write)) (incf n))"
        );
        Compiled::new(&[&text])
    };
    shader("").is_silent();
    shader(":workgroup-size (2)").warns(Race, "(incf n)", "race on N");
}

#[test]
fn the_search_ends_whatever_the_loops() {
    for body in [
        "(loop (setf (aref tile me) n))",
        "(dotimes (a 2000000000) (dotimes (b n) (dotimes (c n) (dotimes (d n) (incf (aref out i))))))",
    ] {
        compiled(body).is_silent();
    }
}
