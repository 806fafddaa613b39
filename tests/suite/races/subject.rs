//! A shader of any parameters, with what the compiler says of it and what the checked device does.

use clsl::__private::{Arguments, dispatch_program};
use clsl::{Buffer, Device, Error, HostOptions, Image, Image3d, R32ui, Rgba8, Rgba16f, Workgroups};
use clsl_compiler::output::{DataType, ParameterKind};
use clsl_compiler::read::read_text;
use clsl_compiler::{Diagnostic, Item, Library, LibraryId, Location, Warning};
use clsl_ir::analysis::witness::{Dispatch, Search, Uniform, Witness, witnesses};
use clsl_ir::{Binding, Format, Op, Program, Resource};
use std::sync::Arc;

/// How much of a buffer is given data. The rest is zeros.
const FILLED_BYTES: usize = 1 << 15;

/// A shaped buffer is a matrix this wide.
const COLUMNS: usize = 16;

/// Gives each word of a buffer, or nothing for a buffer of zeros.
pub type Data<'a> = &'a mut dyn FnMut(&Binding) -> Option<u32>;

pub struct Subject {
    pub program: Arc<Program>,
    /// The messages of its `:race` warnings.
    pub warnings: Vec<String>,
    uniforms: Vec<Uniform>,
}

/// Compiles the shaders of a library, or gives its errors.
pub fn try_subjects(text: &str) -> Result<Vec<Subject>, Vec<Diagnostic>> {
    let forms = read_text(text, LibraryId::ROOT, &mut |range| range.start as u32);
    let forms = forms.unwrap_or_else(|error| panic!("{}\n{text}", error.message));
    let library =
        Library { items: forms.into_iter().map(Item::new).collect(), ..Library::default() };
    let output = clsl_compiler::compile(&mut [library], &|_| Location::default());
    if output.errors().next().is_some() {
        return Err(output.errors().cloned().collect());
    }
    let subject = |shader: clsl_compiler::output::Shader| {
        let own = format!("in shader {}:", shader.name.text);
        let races = output.diagnostics.iter().filter(|told| told.kind == Warning::Race.into());
        let warnings = races.map(|told| told.message.clone()).filter(|told| told.contains(&own));
        let uniforms = shader.parameters.iter().filter_map(|parameter| match parameter.kind {
            ParameterKind::Plain { ty: DataType::Scalar(scalar), offset } if !scalar.is_float() => {
                Some(Uniform { name: parameter.name.text.clone(), offset, scalar, longest: None })
            }
            _ => None,
        });
        let (warnings, uniforms) = (warnings.collect(), uniforms.collect());
        Subject { program: Arc::new(shader.code.unwrap().program), warnings, uniforms }
    };
    Ok(output.shaders.into_iter().map(subject).collect())
}

#[track_caller]
pub fn subjects(text: &str) -> Vec<Subject> {
    try_subjects(text).unwrap_or_else(|errors| panic!("{text}\nis refused: {errors:#?}"))
}

impl Subject {
    /// The witnesses behind its warnings. Its uniforms must be scalars.
    pub fn witnesses(&self) -> Vec<Witness> {
        let search = Search { uniforms: &self.uniforms, has_stated_size: true, is_eager: false };
        witnesses(self.program.function.as_ref().unwrap(), &self.program, search)
    }

    /// Three workgroups along each axis whose global or workgroup id it reads.
    pub fn workgroups(&self) -> [u32; 3] {
        let function = self.program.function.as_ref().unwrap();
        let reads =
            |axis| function.any(|it| [Op::GlobalId(axis), Op::WorkgroupId(axis)].contains(&it.op));
        [0, 1, 2].map(|axis| if reads(axis) { 3 } else { 1 })
    }

    /// A dispatch in which the uniforms and `&constant`s have these values, by name, or else 0.
    pub fn dispatch(&self, workgroups: [u32; 3], length: u32, values: &[(&str, u32)]) -> Dispatch {
        let value = |name: &str| {
            let found = values.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map_or(0, |(_, value)| *value)
        };
        let mut uniforms = vec![0; self.program.uniform_bytes as usize];
        for Uniform { name, offset, .. } in &self.uniforms {
            uniforms[*offset as usize..][..4].copy_from_slice(&value(name).to_le_bytes());
        }
        let constants = self.program.constants.iter().map(|constant| value(&constant.name).into());
        Dispatch {
            workgroups,
            constants: constants.collect(),
            uniforms,
            buffer_length: length,
            image_size: 64,
            subgroup_size: 32,
        }
    }

    /// The variable on which the checked device finds a race, if it does.
    #[track_caller]
    pub fn race(&self, dispatch: &Dispatch, data: Data) -> Option<String> {
        match self.run(dispatch, data) {
            Ok(()) => None,
            Err(Error::Race(race)) => Some(race.variable.clone()),
            Err(error) => panic!("{error}"),
        }
    }

    /// Runs it on this thread's checked device, whose subgroups have 32 invocations.
    pub fn run(&self, dispatch: &Dispatch, data: Data) -> clsl::Result<()> {
        thread_local!(static DEVICE: Device = Device::host_with(HostOptions::checked()).unwrap());
        let device = DEVICE.with(Device::clone);
        assert_eq!(device.info().subgroup_size, dispatch.subgroup_size);
        let resource = |binding| resource(&device, binding, dispatch, data);
        let resources =
            self.program.bindings.iter().map(resource).collect::<Result<Vec<_>, _>>()?;
        let is_shaped = |number| self.program.shapes.iter().any(|shape| shape.binding == number);
        let matrices = Vec::from_iter(
            (1..).zip(&resources).map(|(number, it)| is_shaped(number).then(|| it.matrix())),
        );
        let mut arguments = Arguments::default();
        for (resource, matrix) in resources.iter().zip(&matrices) {
            matrix.as_deref().unwrap_or(&**resource).bind(&mut arguments);
        }
        arguments.uniform_bytes(0, &dispatch.uniforms);
        dispatch.constants.iter().for_each(|bits| arguments.constant(*bits));
        let workgroups = Workgroups(dispatch.workgroups.map(|count| count as usize));
        // SAFETY: the compiler made the program, and each buffer and image is this call's own.
        unsafe { dispatch_program(&device, workgroups, &self.program, &arguments) }?;
        device.finish()
    }
}

trait Bind {
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);

    fn matrix(&self) -> Box<dyn Bind + '_> {
        panic!("only a buffer has a shape")
    }
}

impl<const SIZE: usize> Bind for Buffer<[u8; SIZE]> {
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.buffer(self);
    }

    fn matrix(&self) -> Box<dyn Bind + '_> {
        Box::new(self.shaped([self.len() / COLUMNS, COLUMNS]).unwrap())
    }
}

impl<T> Bind for clsl::Shaped<'_, T, 2> {
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.shaped(self);
    }
}

impl<F: clsl::ImageFormat> Bind for Image<F> {
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.image(self);
    }
}

impl Bind for Image3d<R32ui> {
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.image(self);
    }
}

fn resource(
    device: &Device,
    binding: &Binding,
    dispatch: &Dispatch,
    data: Data,
) -> clsl::Result<Box<dyn Bind>> {
    let side = dispatch.image_size as usize;
    Ok(match binding.resource {
        Resource::Buffer { element_size, length, .. } => {
            let make = match element_size {
                1 => buffer::<1>,
                4 => buffer::<4>,
                8 => buffer::<8>,
                12 => buffer::<12>,
                16 => buffer::<16>,
                28 => buffer::<28>,
                32 => buffer::<32>,
                _ => panic!("no buffer of this test has elements of {element_size} bytes"),
            };
            make(device, length.unwrap_or(dispatch.buffer_length) as usize, &mut || data(binding))?
        }
        Resource::Image { kind: clsl_ir::ImageKind::Volume, .. } => {
            Box::new(device.image_3d::<R32ui>([side; 3])?)
        }
        Resource::Image { format: Format::Rgba8, .. } => {
            Box::new(device.image::<Rgba8>([side; 2])?)
        }
        Resource::Image { format: Format::Rgba16f, .. } => {
            Box::new(device.image::<Rgba16f>([side; 2])?)
        }
        _ => Box::new(device.image::<R32ui>([side; 2])?),
    })
}

fn buffer<const SIZE: usize>(
    device: &Device,
    length: usize,
    word: &mut dyn FnMut() -> Option<u32>,
) -> clsl::Result<Box<dyn Bind>> {
    let mut buffer = device.zeros::<[u8; SIZE]>(length)?;
    let filled = length.min(FILLED_BYTES / SIZE);
    let words = Vec::from_iter(std::iter::from_fn(word).take((filled * SIZE).div_ceil(4)));
    if !words.is_empty() {
        let (elements, _) = bytemuck::cast_slice::<u32, u8>(&words).as_chunks();
        buffer.slice_mut(0..filled)?.write(&elements[..filled])?;
    }
    Ok(Box::new(buffer))
}
