//! What the modules do and do not hold, where speed or the contract depends on it.

use crate::support::accepted;
use clsl_ir::{Features, passes::Target};
use rspirv::dr::{Module, Operand};
use rspirv::spirv::{Decoration, LoopControl, Op};

fn module(parameters: &str, body: &str) -> Module {
    let text = format!(
        "(define-shader s (:compute) (&uniform (a (:array :uint) :storage :read-write) (n :uint) {parameters}) (let ((i (local-invocation-index))) {body}))"
    );
    rspirv::dr::load_words(accepted(&text).standalone.spirv).unwrap()
}

fn count(module: &Module, op: Op) -> usize {
    module.all_inst_iter().filter(|instruction| instruction.class.opcode == op).count()
}

fn has(module: &Module, operand: Operand) -> bool {
    module.all_inst_iter().any(|instruction| instruction.operands.contains(&operand))
}

#[test]
fn range_checks_go_where_the_index_is_known_to_be_in_range() {
    const TABLE: &str = "(b (:array :uint 64) :storage :read-write)";
    for (body, branches) in [
        ("(setf (aref b n) 1)", 1),
        ("(setf (aref b i) (aref b (logand n 63)))", 0),
        ("(setf (aref b (mod n 64)) (aref b (ash n -26)))", 0),
        ("(setf (aref b (1+ i)) 1)", 1),
        ("(when (< n (length a)) (incf (aref a n)))", 1),
        ("(when (>= n (length a)) (return-from s)) (incf (aref a n))", 1),
        ("(when (<= n (length a)) (setf (aref a n) 1))", 2),
        ("(when (< (int n) 64) (setf (aref b (int n)) 1))", 2),
        (
            "(let ((bits (integer-length n))) (when (< bits 3) (setf (aref b 0) (integer-length n))) (setf (aref b (* 4 bits)) 1))",
            2,
        ),
        ("(dotimes (k 64) (incf (aref b k)))", 1),
        ("(loop for k from n below (length a) by 64 do (incf (aref a k)))", 2),
    ] {
        assert_eq!(count(&module(TABLE, body), Op::BranchConditional), branches, "{body}");
    }
}

#[test]
fn a_remainder_by_the_constant_that_gives_a_length_needs_no_range_check() {
    for (ty, index, checks) in [
        (":uint", "(mod n size)", 0),
        (":uint", "(rem n size)", 0),
        (":uint", "(multiple-value-bind (q r) (floor n size) r)", 0),
        (":int", "(mod (int n) size)", 0),
        (":int", "(rem (int n) size)", 1),
        (":uint", "(multiple-value-bind (q r) (ceiling n size) r)", 1),
        (":uint", "(1+ (mod n size))", 1),
        (":uint", "(mod size n)", 1),
    ] {
        let parameters = format!("&constant (size {ty}) &shared (tile (:array :uint size))");
        let branches = |index: &str| {
            let body =
                format!("(setf (aref tile {index}) i) (barrier) (setf (aref a i) (aref tile n))");
            count(&module(&parameters, &body), Op::BranchConditional)
        };
        assert_eq!(branches(index), branches("(+ n i)") - 1 + checks, "{index} of {ty}");
    }
}

#[test]
fn shared_variables_are_zeroed_unless_they_are_written_first() {
    const SHARED: &str = "&shared (tile (:array :uint 64)) (one :uint)";
    for (first, is_zeroed) in [
        ("(setf (aref tile i) n) (when (zerop i) (setf one n))", false),
        ("(setf (aref tile i) n)", true),
        ("(when (zerop i) (setf one n)) (when (< i 32) (setf (aref tile i) n))", true),
        ("(when (zerop i) (setf one n)) (incf (aref tile i))", true),
        ("(setf (aref tile i) n) (when (= i 1) (when (zerop i) (setf one n)))", true),
        (
            "(block b (when (< i n) (return-from b)) (setf (aref tile i) n)) (when (zerop i) (setf one n))",
            true,
        ),
    ] {
        let module =
            module(SHARED, &format!("{first} (barrier) (setf (aref a i) (+ one (aref tile n)))"));
        assert_eq!(count(&module, Op::ControlBarrier), 1 + usize::from(is_zeroed), "{first}");
    }
}

#[test]
fn only_a_shader_that_orders_storage_pays_for_it() {
    let plain = module("", "(setf (aref a i) 1) (barrier)");
    assert!(!has(&plain, Operand::Decoration(Decoration::Coherent)));
    assert_eq!(count(&plain, Op::MemoryBarrier), 0);
    let ordered = module("", "(setf (aref a i) 1) (memory-barrier-buffer) (barrier)");
    assert!(has(&ordered, Operand::Decoration(Decoration::Coherent)));
    assert_eq!(
        count(&ordered, Op::MemoryBarrier),
        2,
        "the release, and the acquire after the barrier"
    );
}

#[test]
fn a_buffer_that_is_only_read_shares_no_type_with_one_that_is_written() {
    let module = module("(b (:array :uint) :storage :read)", "(setf (aref a i) (aref b i))");
    let is_read_only = |instruction: &&rspirv::dr::Instruction| {
        instruction.operands.contains(&Operand::Decoration(Decoration::NonWritable))
    };
    let marked = module.annotations.iter().filter(is_read_only).map(|each| each.class.opcode);
    assert_eq!(Vec::from_iter(marked), [Op::MemberDecorate, Op::Decorate]);
    assert_eq!(count(&module, Op::TypeStruct), 2);
}

#[test]
fn declarations_reach_the_driver() {
    let body = |declarations: &str| {
        format!("(dotimes (k 4) {declarations} (setf (aref a k) (uint (+ (* x x) x))))")
    };
    let (plain, declared) = (
        module("(x :float)", &body("")),
        module("(x :float)", &body("(declare (unroll) (precise))")),
    );
    for operand in
        [Operand::LoopControl(LoopControl::UNROLL), Operand::Decoration(Decoration::NoContraction)]
    {
        assert!(!has(&plain, operand.clone()) && has(&declared, operand));
    }
}

#[test]
fn a_driver_is_asked_to_unroll_only_what_can_be_counted() {
    for (head, is_unrolled) in [
        ("do ((k 128 (ash k -1))) ((zerop k))", true),
        ("do ((k 9 (floor k 2)) (step 0 (+ step k))) ((> step 14))", true),
        ("do ((k 0 (1+ k))) ((= k 1000000000))", false),
        ("do ((k 1 (* k 2))) ((= k 3))", false),
        ("do ((k 0 (1+ k))) ((= k size))", false),
        ("dotimes (k size)", true),
        ("dotimes (k wide)", false),
    ] {
        let body = format!("({head} (declare (unroll)) (incf (aref a i) (uint k)))");
        let module = module("&constant (size :uint) (wide :uint64)", &body);
        assert_eq!(has(&module, Operand::LoopControl(LoopControl::UNROLL)), is_unrolled, "{head}");
    }
    let early = "(loop (declare (unroll)) for k from 0 until (> k 3) do (incf (aref a k)))";
    assert!(has(&module("", early), Operand::LoopControl(LoopControl::UNROLL)));
}

#[test]
fn wide_arithmetic_on_literals_needs_no_feature() {
    for form in [
        "(expt 3 30)",
        "(ash 1 40)",
        "(round (ash 1 40) 7)",
        "(expt 3 100000)",
        "(expt 2 -1)",
        "(logcount (ash 7 40))",
        "(integer-length (ash 1 40))",
        "(ldb (byte 8 36) (ash 1 40))",
        "(clamp (abs (mod -7 0)) 1 (signum 9))",
        "(ash 1 n)",
    ] {
        let module = module("", &format!("(setf (aref a i) (bitcast :uint (float {form})))"));
        assert_eq!(module.capabilities.len(), 1, "{form}");
    }
}

#[test]
fn float_functions_need_only_their_own_type() {
    const OF_ALL: &str =
        "(mod v w) (float-of (round v w)) (norm (vec v w)) (x (normalize (vec v w)))";
    const OF_SHORT: &str = "(sin v) (atan v w) (expt v w) (tanh v)";
    for (ty, forms, features) in [
        ("float", OF_SHORT, Features::empty()),
        ("half", OF_SHORT, Features::FLOAT16),
        ("double", "", Features::FLOAT64),
    ] {
        let code = accepted(&format!(
            "(defun float-of (n) ({ty} n))
             (define-shader s (:compute) (&uniform (a (:array :float) :storage :read-write))
               (let ((v ({ty} (aref a 0))) (w ({ty} (aref a 1))))
                 (setf (aref a 0) (float (+ {OF_ALL} {forms})))))"
        ));
        assert_eq!(code.standalone.features, features, "{ty}");
    }
}

#[test]
fn a_remainder_by_a_power_of_two_takes_no_branch() {
    for (divisor, has_branch) in [("1", false), ("0.5", false), ("-8", false), ("7", true)] {
        let body = format!("(setf b (mod x {divisor}))");
        let module = module("(x :float) (b :float :storage :read-write)", &body);
        assert_eq!(count(&module, Op::BranchConditional) > 0, has_branch, "{divisor}");
    }
}

#[test]
fn float_functions_of_pipeline_constants_can_count_an_unrolled_loop() {
    for turns in ["(floor scale 3.0)", "(int (* 4 (sin scale)))", "(int (norm (vec2 scale 1)))"] {
        let body = format!("(dotimes (k {turns}) (declare (unroll)) (incf (aref a k)))");
        assert!(count(&module("&constant (scale :float)", &body), Op::LoopMerge) > 0);
    }
}

#[test]
fn float_atomics_need_nothing_of_a_device() {
    let code = accepted(
        "(define-shader s (:compute :enable (:float-atomics)) (&uniform (sum :float :storage :read-write))
           (atomic-incf sum 1.0) (atomic-max sum 2.0))",
    );
    let (add, extremes) =
        (Features::BUFFER_FLOAT32_ATOMIC_ADD, Features::BUFFER_FLOAT32_ATOMIC_MIN_MAX);
    assert_eq!(code.program.module.features, add | extremes);
    assert_eq!(Target::new(add).missing(&code.program), Features::empty());
    assert_eq!(code.standalone.features, Features::empty());
}

#[test]
fn source_lines_are_added_to_a_module_and_change_nothing_else() {
    let text =
        "(define-shader s (:compute) (&uniform (a (:array :uint) :storage :read-write) (n :uint))
                  (setf (aref a 0) (* n 3))
                  (dotimes (k n)
                    (setf (aref a k) (logxor k 5))))";
    let mut program = accepted(text).program;
    for site in &mut program.sites {
        let line = text.lines().position(|line| line.to_uppercase().contains(&site.form));
        (site.file, site.line) = ("s.lisp".into(), line.map_or(0, |line| line as u32 + 1));
    }
    let clsl_ir::Module { spirv, lines, .. } = &program.module;
    let module =
        rspirv::dr::load_words(clsl_ir::spirv::with_lines(spirv, lines, &program)).unwrap();
    let (mut line, mut lines_of, mut code) = (0, std::collections::HashMap::new(), Vec::new());
    for instruction in module.functions[0].all_inst_iter() {
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::Line, [_, Operand::LiteralBit32(number), _]) => line = *number,
            (op, _) => {
                lines_of.insert(op, line);
                code.push(instruction);
            }
        }
    }
    assert_eq!([Op::IMul, Op::BitwiseXor].map(|op| lines_of[&op]), [2, 4], "{:?}", program.sites);
    assert!(has(&module, Operand::LiteralString("s.lisp".into())));
    let plain = rspirv::dr::load_words(spirv).unwrap();
    assert!(plain.functions[0].all_inst_iter().eq(code));
}
