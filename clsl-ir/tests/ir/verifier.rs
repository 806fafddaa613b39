//! The verifier refuses each kind of fault, and says which.

use crate::parse::parse;

const HEAD: &str = "
    binding numbers 4 read
    buffer.1 @numbers: i32
    shared @cells: i32[4]
    local @own: i32
    %i: i32 = local-index
    %t: bool = uless %i, 2";

fn verify(body: &str) -> Result<(), String> {
    let (program, function) = parse(&format!("{HEAD}\n{}", body.replace("; ", "\n")));
    clsl_ir::verify(&function, &program)
}

#[test]
fn each_fault_is_named() {
    verify("if %t {; %a: i32 = load @numbers[%i]; store @cells[%i], %a; }").unwrap();
    for (body, fault) in [
        ("if %t {; %a: i32 = iadd %i, 1; }; store @own, %a", "out of scope"),
        ("block '0 {; %a: bool = not %t; }; if %a {; }", "out of scope"),
        ("if %i {; }", "not a bool"),
        ("block '0 {; }; exit '0", "outside its label"),
        ("block '0 {; loop '0 {; }; }", "inside itself"),
        ("%a: i32 = iadd %i, 1:i64", "cannot take (i32, i64)"),
        ("%a: i32 = iadd %i", "cannot take (i32)"),
        ("%a: f32 = iadd %i, 1", "cannot give f32"),
        ("%a: f64 = bitcast %i", "cannot give f64"),
        ("%a: i32 = uresize %i", "cannot give i32"),
        ("%a: i32x3 = construct %i, %i", "cannot take"),
        ("%a: i32 = reduce.fadd %i", "cannot give"),
        ("iadd %i, 1", "gives no value"),
        ("store @own, %t", "cannot take (bool)"),
        ("store @numbers[0], 1", "only read"),
        ("store @cells, 1", "indexes its variable wrongly"),
        ("store @cells[0][1], 1", "component of a scalar"),
        ("store @cells[0:i64], 1", "not a word"),
        ("%a: i32 = atomic.iadd.relaxed @own, 1", "private memory"),
        ("%a: i32x2 = image-size @own", "wrong kind of variable"),
        ("%a: i32 = iadd @own, 1, 1", "has a target wrongly"),
        ("shared @more: i32[%i]", "not a constant word"),
        ("%a: i32 = specialized iadd %i, 1", "earlier constants"),
        ("stage vertex; barrier.workgroup", "outside a compute shader"),
    ] {
        let outcome = verify(body);
        assert!(outcome.as_ref().is_err_and(|text| text.contains(fault)), "{body}: {outcome:?}");
    }
}
