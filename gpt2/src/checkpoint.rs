//! Reads a model's files, as the `transformers` library saves them.

use crate::model::{Config, Model};
use anyhow::{Context, Result, bail, ensure};
use bytemuck::pod_collect_to_vec;
use clsl::{Device, bf16, f16};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::Deserialize;
use std::{fs, path::Path};
use tokenizers::Tokenizer;

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
/// What a model's folder must hold.
pub const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

/// What `config.json` says.
#[derive(Deserialize)]
pub struct Settings {
    model_type: String,
    activation_function: String,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
    tie_word_embeddings: Option<bool>,
    vocab_size: u32,
    n_layer: u32,
    n_head: u32,
    n_embd: u32,
    n_inner: Option<u32>,
    layer_norm_epsilon: f32,
    /// How many tokens the model can see.
    pub n_positions: u32,
    /// The token that ends a text, and so comes before one.
    pub eos_token_id: u32,
}

impl Settings {
    fn config(&self) -> Config {
        let width = self.n_embd as usize;
        Config {
            words: self.vocab_size as usize,
            context: self.n_positions as usize,
            layers: self.n_layer as usize,
            heads: self.n_head as usize,
            width,
            inner: self.n_inner.map_or(4 * width, |inner| inner as usize),
            epsilon: self.layer_norm_epsilon,
        }
    }
}

/// What `parse` makes of a file. An error names the file.
fn read<T>(folder: &Path, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let path = folder.join(name);
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&bytes).with_context(|| format!("cannot use {}", path.display()))
}

/// The settings of the model in `folder`. Those that [`Model`] would not follow are an error.
pub fn settings(folder: &Path) -> Result<Settings> {
    read(folder, CONFIG, |bytes| {
        let settings: Settings = serde_json::from_slice(bytes).context("it is not a GPT-2's")?;
        let usual = [
            ("model_type", settings.model_type == "gpt2"),
            (
                "activation_function",
                matches!(&*settings.activation_function, "gelu_new" | "gelu_pytorch_tanh"),
            ),
            ("scale_attn_weights", settings.scale_attn_weights != Some(false)),
            (
                "scale_attn_by_inverse_layer_idx",
                settings.scale_attn_by_inverse_layer_idx != Some(true),
            ),
            ("tie_word_embeddings", settings.tie_word_embeddings != Some(false)),
        ];
        match usual.iter().find(|(_, is_usual)| !is_usual) {
            Some((name, _)) => bail!("its `{name}` is not GPT-2's"),
            None => settings.config().check().map(|()| settings),
        }
    })
}

/// The tokenizer of the model in `folder`.
pub fn tokenizer(folder: &Path) -> Result<Tokenizer> {
    read(folder, TOKENIZER, |bytes| {
        tokenizers::from_bytes(bytes)
            .map_err(anyhow::Error::from_boxed)
            .context("it is no tokenizer")
    })
}

/// The model in `folder`, on `device`.
pub fn model(device: &Device, folder: &Path, settings: &Settings) -> Result<Model> {
    read(folder, WEIGHTS, |bytes| {
        let file = SafeTensors::deserialize(bytes).context("it is damaged")?;
        let (config, extra) = (settings.config(), format!("h.{}.ln_1.weight", settings.n_layer));
        ensure!(
            tensor(&file, &extra).is_err(),
            "it has more layers than the {} in {CONFIG}",
            config.layers
        );
        Model::new(device, config, &mut |name, shape| numbers(&file, name, shape))
    })
}

/// A model that was saved with its head has a prefix on each name.
fn tensor<'a>(file: &SafeTensors<'a>, name: &str) -> Result<TensorView<'a>> {
    Ok(file.tensor(&format!("transformer.{name}")).or_else(|_| file.tensor(name))?)
}

fn numbers(file: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let tensor = tensor(file, name)?;
    let (found, bytes) = (tensor.shape(), tensor.data());
    ensure!(found == shape, "`{name}` has the shape {found:?}, where {CONFIG} needs {shape:?}");
    let numbers: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => pod_collect_to_vec(bytes),
        Dtype::F16 => pod_collect_to_vec(bytes).into_iter().map(f16::to_f32).collect(),
        Dtype::BF16 => pod_collect_to_vec(bytes).into_iter().map(bf16::to_f32).collect(),
        other => bail!("`{name}` holds {other}, not F32, F16 or BF16"),
    };
    ensure!(
        numbers.iter().all(|number| number.is_finite()),
        "`{name}` has a number that is not finite"
    );
    Ok(numbers)
}
