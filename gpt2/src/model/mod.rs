//! The network: weights and activations in `f16`, and sums, the residual stream and logits in `f32`.

mod kernels;

use anyhow::{Result, bail, ensure};
use clsl::algorithms::{Mask, attention, matmul, matmul_fused};
use clsl::{Buffer, Covering, Device, Shaped, ShapedMut, Slice, Workgroups, f16};
use kernels::layers::{Embed, NormalizeRow, ProjectToken};
use kernels::{Activated, Added};

/// The sizes of a model.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How many tokens there are.
    pub words: usize,
    /// How many it can see.
    pub context: usize,
    pub layers: usize,
    pub heads: usize,
    /// The numbers that stand for a token.
    pub width: usize,
    /// The same, inside a layer's perceptron.
    pub inner: usize,
    pub epsilon: f32,
}

impl Config {
    /// Fails unless a model can have these sizes.
    pub fn check(self) -> Result<()> {
        let Config { words, context, heads, width, inner, epsilon, .. } = self;
        ensure!(![words, context, width, inner].contains(&0), "one of its sizes is 0");
        ensure!(width.is_multiple_of(heads), "{heads} heads cannot share a width of {width}");
        ensure!(epsilon >= 0.0, "its norms' epsilon is {epsilon}, and must be 0 or more");
        Ok(())
    }
}

/// Gives the numbers of the tensor with a name and a shape, as GPT-2's checkpoints have them.
pub type Tensors<'a> = dyn FnMut(&str, &[usize]) -> Result<Vec<f32>> + 'a;

/// A model on a device, with the keys and values of the tokens that it has been fed.
pub struct Model {
    config: Config,
    words: Buffer<f16>,
    places: Buffer<f32>,
    layers: Vec<Layer>,
    last_norm: Norm,
    fed: usize,
    work: Work,
    logits: Buffer<f32>,
}

struct Layer {
    split: Projection,
    join: Linear,
    widen: Projection,
    narrow: Linear,
    /// A query, a key and a value for each token so far.
    cache: Buffer<f16>,
}

/// Takes the stream through a norm, a matrix, and perhaps GELU.
struct Projection {
    norm: Norm,
    linear: Linear,
    is_gelu: bool,
}

struct Linear {
    /// A row for each output, which a single token reads fastest.
    weights: Buffer<f16>,
    bias: Buffer<f32>,
}

struct Norm {
    gain_and_bias: Buffer<f32>,
    epsilon: f32,
}

/// What passes between the steps, with room for the whole context.
struct Work {
    tokens: Buffer<u32>,
    stream: Buffer<f32>,
    halfway: Buffer<f32>,
    normal: Buffer<f16>,
    mixed: Buffer<f16>,
    wide: Buffer<f16>,
}

struct Loader<'a, 'b> {
    device: &'a Device,
    config: Config,
    tensors: &'a mut Tensors<'b>,
}

impl Loader<'_, '_> {
    fn narrowed(&self, name: &str, numbers: impl Iterator<Item = f32>) -> Result<Buffer<f16>> {
        let halves = Vec::from_iter(numbers.map(f16::from_f32));
        ensure!(
            halves.iter().all(|half| half.is_finite()),
            "`{name}` has a weight that `f16` cannot hold"
        );
        Ok(self.device.upload(&halves)?)
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let weights = &(self.tensors)(&format!("{name}.weight"), &[inputs, outputs])?;
        let by_output =
            (0..outputs).flat_map(|output| weights[output..].iter().step_by(outputs).copied());
        let bias = (self.tensors)(&format!("{name}.bias"), &[outputs])?;
        Ok(Linear { weights: self.narrowed(name, by_output)?, bias: self.device.upload(&bias)? })
    }

    fn norm(&mut self, name: &str) -> Result<Norm> {
        let mut part = |part| (self.tensors)(&format!("{name}.{part}"), &[self.config.width]);
        let both = [part("weight")?, part("bias")?].concat();
        Ok(Norm { gain_and_bias: self.device.upload(&both)?, epsilon: self.config.epsilon })
    }

    fn layer(&mut self, index: usize) -> Result<Layer> {
        let Config { context, width, inner, .. } = self.config;
        let name = |part| format!("h.{index}.{part}");
        let mut projection = |norm, linear, outputs, is_gelu| -> Result<_> {
            let (norm, linear) =
                (self.norm(&name(norm))?, self.linear(&name(linear), width, outputs)?);
            Ok(Projection { norm, linear, is_gelu })
        };
        Ok(Layer {
            split: projection("ln_1", "attn.c_attn", 3 * width, false)?,
            widen: projection("ln_2", "mlp.c_fc", inner, true)?,
            join: self.linear(&name("attn.c_proj"), width, width)?,
            narrow: self.linear(&name("mlp.c_proj"), inner, width)?,
            cache: self.device.zeros(context * 3 * width)?,
        })
    }
}

impl Linear {
    fn matrix(&self) -> clsl::Result<Shaped<'_, f16, 2>> {
        let outputs = self.bias.len();
        Ok(self.weights.shaped([outputs, self.weights.len() / outputs])?.transposed())
    }
}

impl Norm {
    fn apply(&self, stream: Shaped<f32, 2>, normal: ShapedMut<f16, 2>) -> clsl::Result<()> {
        let ([count, width], epsilon) = (stream.shape(), self.epsilon);
        let gain_and_bias = self.gain_and_bias.shaped([2, width])?;
        let kernel = NormalizeRow { stream, gain_and_bias, normal, epsilon, width: width as u32 };
        self.gain_and_bias.device().dispatch(Workgroups(count), kernel)
    }
}

impl Projection {
    /// `normal` is room for the norm's result.
    fn apply(
        &self,
        stream: Shaped<f32, 2>,
        normal: &mut Slice<f16>,
        output: ShapedMut<f16, 2>,
    ) -> clsl::Result<()> {
        const OUTPUTS: usize = 8;
        let Projection { norm, linear: linear @ Linear { bias, .. }, is_gelu } = self;
        let (shape @ [count, width], is_gelu) = (stream.shape(), *is_gelu);
        if count > 1 {
            let mut normal = normal.slice_mut(..count * width)?;
            norm.apply(stream, normal.shaped_mut(shape)?)?;
            return matmul_fused(
                normal.shaped(shape)?,
                linear.matrix()?,
                output,
                Activated { bias, is_gelu },
            );
        }
        let kernel = ProjectToken {
            stream,
            gain_and_bias: norm.gain_and_bias.shaped([2, width])?,
            weights: linear.matrix()?.transposed(),
            bias: bias.shaped([bias.len(), 1])?,
            output: output.transposed(),
            epsilon: norm.epsilon,
            width: width as u32,
            outputs: OUTPUTS as u32,
            is_gelu,
        };
        bias.device().dispatch(Workgroups(bias.len().div_ceil(OUTPUTS)), kernel)
    }
}

impl Layer {
    /// Adds to the stream of `count` new tokens, which come after `fed` others.
    fn apply(
        &mut self,
        config: Config,
        work: &mut Work,
        fed: usize,
        count: usize,
    ) -> clsl::Result<()> {
        let Config { context, heads, width, inner, .. } = config;
        let (all, depth, shape) = (fed + count, width / heads, [count, width]);
        let mut stream = work.stream.slice_mut(..count * width)?;
        let mut halfway = work.halfway.slice_mut(..count * width)?;
        let mut mixed = work.mixed.slice_mut(..count * width)?;
        let mut wide = work.wide.slice_mut(..count * inner)?;

        let parts =
            self.cache.shaped_mut([context, 3 * width])?.window([fed..all, 0..3 * width])?;
        self.split.apply(stream.shaped(shape)?, &mut work.normal, parts)?;
        let part = |part: usize, tokens| {
            let cache = self.cache.shaped([context, 3, heads, depth])?;
            cache.window([tokens, part..part + 1, 0..heads, 0..depth])?.permuted([1, 2, 0, 3])
        };
        let by_head = mixed.shaped_mut([1, count, heads, depth])?.permuted([0, 2, 1, 3])?;
        attention(part(0, fed..all)?, part(1, 0..all)?, part(2, 0..all)?, by_head, Mask::Causal)?;
        let added = Added { bias: &self.join.bias, stream: stream.shaped(shape)? };
        matmul_fused(mixed.shaped(shape)?, self.join.matrix()?, halfway.shaped_mut(shape)?, added)?;

        self.widen.apply(
            halfway.shaped(shape)?,
            &mut work.normal,
            wide.shaped_mut([count, inner])?,
        )?;
        let added = Added { bias: &self.narrow.bias, stream: halfway.shaped(shape)? };
        let widened = wide.shaped([count, inner])?;
        matmul_fused(widened, self.narrow.matrix()?, stream.shaped_mut(shape)?, added)
    }
}

impl Model {
    /// Puts a model's weights on `device`.
    pub fn new(device: &Device, config: Config, tensors: &mut Tensors) -> Result<Model> {
        config.check()?;
        let Config { words, context, layers, width, inner, .. } = config;
        let (table, places) =
            (tensors("wte.weight", &[words, width])?, tensors("wpe.weight", &[context, width])?);
        let mut loader = Loader { device, config, tensors };
        Ok(Model {
            config,
            words: loader.narrowed("wte", table.into_iter())?,
            places: device.upload(&places)?,
            layers: (0..layers).map(|index| loader.layer(index)).collect::<Result<_>>()?,
            last_norm: loader.norm("ln_f")?,
            fed: 0,
            work: Work {
                tokens: device.scratch(context)?,
                stream: device.scratch(context * width)?,
                halfway: device.scratch(context * width)?,
                normal: device.scratch(context * width)?,
                mixed: device.scratch(context * width)?,
                wide: device.scratch(context.saturating_mul(inner))?,
            },
            logits: device.scratch(words)?,
        })
    }

    /// How many more tokens fit in the context.
    pub fn room(&self) -> usize {
        self.config.context - self.fed
    }

    /// Forgets all but the first `count` tokens.
    pub fn keep(&mut self, count: usize) {
        self.fed = self.fed.min(count);
    }

    /// Reads `tokens` after those so far, and gives the logits of the next. It does not wait for them.
    pub fn feed(&mut self, tokens: &[u32]) -> Result<&Slice<f32>> {
        let (Config { words, context, width, .. }, count) = (self.config, tokens.len());
        let (fed, all) = (self.fed, self.fed + count);
        ensure!(count > 0, "there is no token to go on from");
        ensure!(all <= context, "{all} tokens do not fit in this model's context of {context}");
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= words) {
            bail!("this model has {words} tokens, so none has the number {token}");
        }
        let work = &mut self.work;
        work.tokens.slice_mut(..count)?.write(tokens)?;
        let table = self.words.shaped([words, width])?;
        let embed = Embed {
            tokens: &work.tokens,
            words: table.clone(),
            places: self.places.shaped([context, width])?.window([fed..all, 0..width])?,
            stream: work.stream.shaped_mut([context, width])?.window([0..count, 0..width])?,
        };
        self.places.device().dispatch(Covering([width, count]), embed)?;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.apply(self.config, work, fed, count)?;
            // The device works on these layers while the next are asked for.
            if index % 2 == 0 {
                self.places.device().flush()?;
            }
        }
        let last = work.stream.shaped([context, width])?.window([count - 1..count, 0..width])?;
        let mut normal = work.normal.slice_mut(..width)?;
        self.last_norm.apply(last, normal.shaped_mut([1, width])?)?;
        matmul(
            normal.shaped([1, width])?,
            table.transposed(),
            self.logits.shaped_mut([1, words])?,
        )?;
        self.fed = all;
        Ok(&self.logits)
    }
}
