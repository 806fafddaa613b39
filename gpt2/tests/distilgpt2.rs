//! The real distilgpt2, from Hugging Face, against the transformers library. `expected.py` says how.

use clsl::{Device, algorithms::argmax};
use gpt2::{checkpoint, hub};
use serde::Deserialize;
use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

const MODEL: &str = "distilbert/distilgpt2";

#[derive(Deserialize)]
struct Expected {
    prompt: String,
    prompt_tokens: Vec<u32>,
    tokens: Vec<u32>,
    text: String,
    stride: usize,
    first_logits: Vec<f32>,
    last_logits: Vec<f32>,
}

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| hub::folder(MODEL.as_ref()).unwrap());
static EXPECTED: LazyLock<Expected> =
    LazyLock::new(|| serde_json::from_str(include_str!("expected.json")).unwrap());

/// What the program prints, or else its error.
fn gpt2(arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_gpt2")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(1) => Err(text(output.stderr)),
        _ => panic!("{output:?}"),
    }
}

#[test]
fn logits_and_greedy_tokens_are_those_of_transformers() -> anyhow::Result<()> {
    let (device, settings) = (Device::without_graphics()?, checkpoint::settings(&FOLDER)?);
    let mut model = checkpoint::model(&device, &FOLDER, &settings)?;
    let (mut unread, mut tokens, mut logits) =
        (EXPECTED.prompt_tokens.clone(), Vec::new(), Vec::new());
    for _ in &EXPECTED.tokens {
        let next = model.feed(&unread)?;
        unread = vec![argmax(next)?.unwrap() as u32];
        tokens.push(unread[0]);
        logits.push(next.read()?);
    }
    assert_eq!(tokens, EXPECTED.tokens);
    for (actual, expected) in
        [(&logits[0], &EXPECTED.first_logits), (&logits[19], &EXPECTED.last_logits)]
    {
        assert_eq!(actual.len().div_ceil(EXPECTED.stride), expected.len());
        for (actual, expected) in actual.iter().step_by(EXPECTED.stride).zip(expected) {
            assert!(
                (actual - expected).abs() < 1e-3 * expected.abs(),
                "{actual} is not {expected}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_program_prints_the_text() {
    let printed = gpt2(&["--model", MODEL, "--tokens", "20", &EXPECTED.prompt]);
    assert_eq!(printed, Ok(format!("{}\n", EXPECTED.text)));
}

#[test]
fn a_prompt_past_the_context_is_an_error() {
    let error = gpt2(&["--model", FOLDER.to_str().unwrap(), &" a".repeat(1025)]).unwrap_err();
    assert!(
        error.contains("the prompt has 1025 tokens, and this model's context holds 1024"),
        "{error}"
    );
}

#[test]
fn a_missing_or_damaged_file_is_named() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let error = || gpt2(&["--model", folder.path().to_str().unwrap(), "A prompt"]).unwrap_err();
    for name in checkpoint::FILES {
        let (path, whole) = (folder.path().join(name), fs::read(FOLDER.join(name))?);
        assert!(error().contains(&format!("cannot read {}", path.display())), "{}", error());
        fs::write(&path, &whole[..whole.len() / 2])?;
        assert!(error().contains(&format!("cannot use {}", path.display())), "{}", error());
        fs::write(&path, whole)?;
    }
    let config = fs::read_to_string(FOLDER.join("config.json"))?;
    for (old, new, why) in [
        (
            "\"n_embd\": 768",
            "\"n_embd\": 384",
            "has the shape [50257, 768], where config.json needs [50257, 384]",
        ),
        ("\"n_head\": 12", "\"n_head\": 0", "config.json: 0 heads cannot share a width of 768"),
        ("\"n_layer\": 6", "\"n_layer\": 5", "it has more layers than the 5 in config.json"),
        ("gelu_new", "relu", "its `activation_function` is not GPT-2's"),
    ] {
        fs::write(folder.path().join("config.json"), config.replace(old, new))?;
        assert!(error().contains(why), "{}", error());
    }
    Ok(())
}
