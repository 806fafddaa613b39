//! The network of `gpt2/`, at a small size. That package's own tests have the real weights.

#[path = "../../../gpt2/src/model/mod.rs"]
mod model;
#[path = "gpt2_on_cpu.rs"]
mod on_cpu;

use crate::support::on_every_device;
use model::{Config, Model};

const SMALL: Config =
    Config { words: 53, context: 12, layers: 2, heads: 2, width: 32, inner: 64, epsilon: 1e-5 };

#[test]
fn a_prompt_and_then_single_tokens_give_the_logits_of_plain_rust() {
    let tokens = [5, 52, 0, 17, 17, 3, 40, 9, 21, 33, 1, 8];
    let expected = on_cpu::logits(SMALL, &tokens, 3);
    on_every_device(|device| {
        let mut model =
            Model::new(device, SMALL, &mut |name, shape| Ok(on_cpu::tensor(name, shape))).unwrap();
        for (new, expected) in
            [&tokens[..10], &tokens[10..11], &tokens[11..]].into_iter().zip(&expected)
        {
            let actual =
                model.feed(new).map_err(|it| it.downcast::<clsl::Error>().unwrap())?.read()?;
            assert!(
                actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01),
                "{actual:?} is not {expected:?}"
            );
        }
        assert_eq!(model.room(), 0);
        let error = model.feed(&[1]).unwrap_err().to_string();
        assert_eq!(error, "13 tokens do not fit in this model's context of 12");
        model.keep(11);
        let error = model.feed(&[53]).unwrap_err().to_string();
        assert_eq!(error, "this model has 53 tokens, so none has the number 53");
        Ok(())
    });
}
