//! Continues a prompt, and prints each token as it comes.

use anyhow::{Error, Result, ensure};
use clap::Parser;
use clsl::algorithms::argmax;
use clsl::{Device, Slice};
use gpt2::{checkpoint, hub};
use std::io::{self, Write};
use std::{path::PathBuf, process::ExitCode, time::Instant};
use tokenizers::{DecodeOptions, EncodeOptions};

/// Continues a prompt with GPT-2, on the device that CLSL_DEVICE names, or else the best.
#[derive(Parser)]
struct Arguments {
    /// The text to go on from.
    prompt: String,
    /// A folder with config.json, tokenizer.json and model.safetensors, or a name on Hugging Face.
    #[arg(long, default_value = "openai-community/gpt2")]
    model: PathBuf,
    /// The most tokens to add.
    #[arg(long, default_value_t = 60)]
    tokens: usize,
    /// 0 takes the likeliest token. More draws one at random: try 0.7.
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    temperature: f32,
    /// Makes the draws the same each time.
    #[arg(long)]
    seed: Option<u64>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        // A reader such as `head` may leave before the end.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Arguments { prompt, model, tokens, temperature, seed }: Arguments) -> Result<()> {
    ensure!(temperature >= 0.0, "the temperature must be 0 or more, not {temperature}");
    let folder = hub::folder(&model)?;
    let (settings, tokenizer) = (checkpoint::settings(&folder)?, checkpoint::tokenizer(&folder)?);
    let encodings =
        tokenizer.encode(&*prompt, &EncodeOptions::default()).wait().map_err(Error::from_boxed)?;
    let mut unread = Vec::from_iter(encodings.iter().flat_map(|encoding| encoding.ids()).copied());
    let (length, context) = (unread.len(), settings.n_positions as usize);
    ensure!(
        length <= context,
        "the prompt has {length} tokens, and this model's context holds {context}"
    );
    let mut decoder = tokenizer.decode_stream(unread.clone(), DecodeOptions::default());
    if unread.is_empty() {
        unread.push(settings.eos_token_id);
    }

    let device = Device::without_graphics()?;
    let mut model = checkpoint::model(&device, &folder, &settings)?;
    let mut random = seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
    let mut output = io::stdout().lock();
    write!(output, "{prompt}")?;
    let mut times = Vec::new();
    while times.len() < tokens && model.room() > 0 {
        output.flush()?;
        let start = Instant::now();
        let token = choose(model.feed(&unread)?, temperature, &mut random)?;
        if token == settings.eos_token_id {
            break;
        }
        times.push(start.elapsed());
        write!(
            output,
            "{}",
            decoder.step(&[token]).map_err(Error::from_boxed)?.unwrap_or_default()
        )?;
        unread = vec![token];
    }
    writeln!(output)?;
    if times.len() < tokens && model.room() == 0 {
        eprintln!("The context of {context} tokens is full.");
    }
    times.sort();
    if let Some(median) = times.get(times.len() / 2) {
        eprintln!(
            "{} tokens on {}, in a median of {median:.2?} each",
            times.len(),
            device.info().name
        );
    }
    Ok(())
}

fn choose(logits: &Slice<f32>, temperature: f32, random: &mut fastrand::Rng) -> Result<u32> {
    if temperature == 0.0 {
        return Ok(argmax(logits)?.unwrap_or(0) as u32);
    }
    // With Gumbel's noise added, a logit is the greatest as often as the softmax says.
    let noisy = logits
        .read()?
        .into_iter()
        .map(|logit| f64::from(logit) / f64::from(temperature) - (-random.f64().ln()).ln());
    Ok(noisy.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, token)| token))
}
