//! GPT-2 small with random weights, beside the same network in a CUDA graph of PyTorch's.
//!
//! Each time is on the wall, from the tokens to the number of the likeliest next one.

#[path = "../../gpt2/src/model/mod.rs"]
#[allow(dead_code, reason = "the example uses the rest")]
mod model;
#[path = "../../tests/suite/examples/gpt2_on_cpu.rs"]
mod on_cpu;

use crate::harness::{Bench, Outcome, check_close, wall_time};
use clsl::algorithms::argmax;
use model::{Config, Model};

const SMALL: Config = Config {
    words: 50257,
    context: 1024,
    layers: 12,
    heads: 12,
    width: 768,
    inner: 3072,
    epsilon: 1e-5,
};

pub fn run(bench: &Bench) -> Outcome {
    let (config, count) = match bench.device.info().kind.is_gpu() {
        true => (SMALL, 512),
        false => (Config { layers: 1, ..SMALL }, 16),
    };
    let torch = bench.torch("gpt2")?;
    let tokens = Vec::from_iter(0..=count as u32);
    let expected = on_cpu::logits(config, &tokens, 2);
    for (name, device) in bench.matrix_devices()? {
        let mut model =
            Model::new(&device, config, &mut |name, shape| Ok(on_cpu::tensor(name, shape)))?;
        let cases = [
            (format!("a prompt of {count}"), "prompt", 0..count, 2.0),
            (format!("a token after {count}"), "token", count..count + 1, 1.0),
        ];
        for ((case, peer, new, target), expected) in cases.into_iter().zip(&expected) {
            model.keep(new.start);
            let wide =
                |logits: &[f32]| Vec::from_iter(logits.iter().map(|&logit| f64::from(logit)));
            check_close(
                &case,
                &wide(&model.feed(&tokens[new.clone()])?.read()?),
                &wide(expected),
                0.01,
            )?;
            let time = wall_time(|| {
                model.keep(new.start);
                argmax(model.feed(&tokens[new.clone()]).expect("it was fed these before")).map(drop)
            })?;
            let target = name.is_empty().then_some(target);
            bench.report(
                &format!("GPT-2, {case}{name}"),
                time,
                ("PyTorch", torch.get(peer).copied(), target),
            );
        }
    }
    Ok(())
}
