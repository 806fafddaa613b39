//! What is folded gives what is run: to the bit on the host, and within Vulkan's error on a GPU.

use crate::support::number::{Number, from_slot, slot_shader, to_slot};
use crate::support::{Kernel, assert_no_failures, on_every_device};
use clsl::DeviceKind;
use clsl_ir::Scalar::*;

/// `form` is of `$0`, `$1` and so on. Vulkan lets a GPU's result be `gpu_steps` floats from `right`.
struct Case {
    form: &'static str,
    operands: Vec<Number>,
    right: Number,
    gpu_steps: u64,
}

fn check(cases: &[Case]) {
    let (mut body, mut input) = (String::new(), Vec::new());
    for (index, case) in cases.iter().enumerate() {
        let (mut folded, mut run) = (case.form.to_owned(), case.form.to_owned());
        for (place, operand) in case.operands.iter().enumerate() {
            let (name, slot) = (format!("${place}"), format!("(aref input {})", input.len()));
            folded = folded.replace(&name, &operand.literal());
            run = run.replace(&name, &from_slot(operand.ty, &slot));
            input.push(operand.slot());
        }
        for (way, form) in [folded, run].iter().enumerate() {
            body += &format!(
                "(setf (aref output {}) {})",
                2 * index + way,
                to_slot(case.right.ty, form)
            );
        }
    }
    let kernel = Kernel::new(&slot_shader(1, &body));
    let bits = |[low, high]: [u32; 2]| u64::from(high) << 32 | u64::from(low);
    on_every_device(|device| {
        let is_gpu = !matches!(device.info().kind, DeviceKind::Host | DeviceKind::Checked);
        let output = kernel.run(device, 1, &input, 2 * cases.len())?;
        let mut failures = Vec::new();
        for (Case { form, operands, right, gpu_steps }, slots) in cases.iter().zip(output.chunks(2))
        {
            let ways = [("literals", 0), ("a buffer", if is_gpu { *gpu_steps } else { 0 })];
            for (slot, (way, steps)) in slots.iter().zip(ways) {
                if bits(*slot).abs_diff(bits(right.slot())) > steps {
                    let (actual, first) = (Number::from_slot(right.ty, *slot), operands[0]);
                    failures.push(format!("{form} of {first} from {way} is {actual}, not {right}"));
                }
            }
        }
        assert_no_failures(&failures);
        Ok(())
    });
}

#[test]
fn a_double_is_rounded_to_a_half_once() {
    // Each is just off a tie, on which it would land as a `:float`.
    let step = 2f64.powi(-10);
    let cases = [(1.00048829, 1.0 + step), (1.00146484, 1.0 + step), (-1.00048829, -1.0 - step)];
    check(&cases.map(|(x, right)| Case {
        form: "(half $0)",
        operands: vec![Number::float(Double, x)],
        right: Number::float(Half, right),
        gpu_steps: 1,
    }));
}

#[test]
fn fma_rounds_once() {
    // The square is 1 + 2^-11 + 2^-24, a tie, which the tiny term breaks.
    let (factor, tiny, below) = (1.0 + 2f64.powi(-12), 2f64.powi(-60), 1.0 + 2f64.powi(-11));
    check(&[(tiny, below + 2f64.powi(-23)), (-tiny, below)].map(|(term, right)| Case {
        form: "(fma $0 $1 $2)",
        operands: [factor, factor, term].map(|x| Number::float(Float, x)).into(),
        right: Number::float(Float, right),
        gpu_steps: 2,
    }));
}

#[test]
fn inverse_sqrt_is_rusts_root_and_reciprocal() {
    let mut random = fastrand::Rng::with_seed(1);
    let case = |_| {
        let x = 0.25 + 100.0 * random.f32();
        Case {
            form: "(inverse-sqrt $0)",
            operands: vec![Number::float(Float, x.into())],
            right: Number::float(Float, x.sqrt().recip().into()),
            // The reference is itself up to a step and a half from the truth.
            gpu_steps: 4,
        }
    };
    check(&Vec::from_iter((0..60).map(case)));
}
