use crate::__private::{Adds, Journal};
use crate::algorithms::Float;
use crate::algorithms::backward::{Wide, accumulate};
use crate::{Device, Gradients, Result, Slice, Uniform};
use std::fmt;

/// Records work as it runs, and then runs it backward, for the gradient of one result.
///
/// It goes back through shaders that have the option `:differentiate`, through copies and fills, and
/// through `reduce_into`, `matmul`, `softmax`, `layer_norm` and `attention`. While it lives, it copies any
/// buffer that it needs before that is overwritten. If a gradient would be lost, `backward` fails and
/// says where.
///
/// ```
/// use clsl::algorithms::{Sum, reduce_into};
/// use clsl::{Device, Invocations, Tape, define_shader};
///
/// define_shader! {
///     square (:compute :workgroup-size (64) :differentiate (numbers))
///         (&uniform (numbers (:array :float) :storage :read-write))
///       (let ((i (x (global-invocation-id))))
///         (setf (aref numbers i) (* (aref numbers i) (aref numbers i))))
/// }
///
/// let device = Device::new()?;
/// let (mut numbers, mut total) = (device.upload(&[1.0, 2.0])?, device.zeros(1)?);
/// let tape = Tape::new(&device);
/// tape.watch(&numbers)?;
/// tape.record(|| {
///     device.dispatch(Invocations(2), Square { numbers: &mut numbers })?;
///     device.dispatch(Invocations(2), Square { numbers: &mut numbers })?;
///     reduce_into(&numbers, &mut total, Sum)
/// })?;
/// assert_eq!(tape.backward(&total)?.of(&numbers)?.read()?, [4.0, 32.0]);
/// # Ok::<(), clsl::Error>(())
/// ```
pub struct Tape {
    journal: Journal,
}

impl Tape {
    /// An empty tape. One that is made inside [`Device::record`] must be used there, and its work,
    /// the way back too, becomes a part of that graph.
    pub fn new(device: &Device) -> Tape {
        Tape { journal: Journal::new(device) }
    }

    /// Asks for the gradient of `buffer`, as it is now. It may hold floats, vectors, matrices or structs.
    pub fn watch<T>(&self, buffer: &Slice<T>) -> Result<()> {
        self.journal.watch(buffer)
    }

    /// Asks for the gradient of a plain uniform, which [`uniform!`](crate::uniform) names, in the
    /// dispatches recorded from now on.
    pub fn watch_uniform<T>(&self, uniform: Uniform<'_, T>) -> Result<()> {
        self.journal.watch_uniform(uniform)
    }

    /// Takes what `buffer` now holds for a constant, so that no gradient goes back from it.
    pub fn detach<T>(&self, buffer: &Slice<T>) -> Result<()> {
        self.journal.detach(buffer)
    }

    /// Calls `work`, which runs as usual, and keeps what it does on this thread. It may be called again.
    ///
    /// Inside, it is an error to read a buffer that changes with what is watched.
    pub fn record<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.journal.record(work)
    }

    /// Queues the work for the gradients of the sum of `loss`'s elements, of which there is usually one.
    pub fn backward<T: Float>(self, loss: &Slice<T>) -> Result<Gradients> {
        let mut ones = self.journal.device().scratch(loss.len())?;
        ones.fill(T::Gradient::nearest(1.0))?;
        self.backward_from(loss, &ones)
    }

    /// As [`backward`](Self::backward), for a loss whose `gradient` by `output` is known.
    pub fn backward_from<T: Float>(
        self,
        output: &Slice<T>,
        gradient: &Slice<T::Gradient>,
    ) -> Result<Gradients> {
        self.journal.backward_from::<Kernels, _, _>(output, gradient)
    }
}

struct Kernels;

impl Adds for Kernels {
    fn singles(from: &Slice<f32>, to: &mut Slice<f32>) -> Result<()> {
        add(from, to)
    }

    fn doubles(from: &Slice<f64>, to: &mut Slice<f64>) -> Result<()> {
        add(from, to)
    }
}

fn add<G: Wide>(from: &Slice<G>, to: &mut Slice<G>) -> Result<()> {
    let shape = [1, 1, 1, from.len()];
    accumulate(from.shaped(shape)?, to.shaped_mut(shape)?, true)
}

impl fmt::Debug for Tape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "tape on {}", self.journal.device().info().name)
    }
}
