//! What a pass draws on, and the checks of that.

use crate::backends::contract::{Attachment, Attachments, Merging, Part, Rectangle, Style};
use crate::common::{Blend, Error, Result, check_limit};
use crate::plan::engine::Engine;
use crate::plan::resources::RawImage;
use clsl_ir::Format;

/// A canvas, without its formats' types.
#[derive(Clone, Default)]
pub(crate) struct RawCanvas {
    pub colors: Vec<RawTarget>,
    /// More than one is a mistake, which a draw reports.
    pub depths: Vec<RawTarget>,
    pub style: Style,
    pub clears_depth: bool,
    /// To what, if not to the farthest.
    pub cleared_depth: Option<f32>,
    pub is_reversed: bool,
}

#[derive(Clone)]
pub(crate) struct RawTarget {
    pub image: RawImage,
    pub part: Part,
    /// The bits of each channel.
    pub clear: Option<[u32; 4]>,
    pub resolve: Option<(RawImage, Part)>,
}

impl RawTarget {
    pub fn new(image: &RawImage, part: Part) -> RawTarget {
        RawTarget { image: image.clone(), part, clear: None, resolve: None }
    }
}

impl RawCanvas {
    pub fn of(image: &RawImage, part: Part) -> RawCanvas {
        let targets = vec![RawTarget::new(image, part)];
        match image.shape.format {
            Format::Depth => RawCanvas { depths: targets, ..RawCanvas::default() },
            _ => RawCanvas { colors: targets, ..RawCanvas::default() },
        }
    }

    /// Adds the images of `other`, and whatever it has been told.
    pub fn join(&mut self, other: RawCanvas) {
        let (usual, theirs, ours) =
            (Merging::default(), other.style.merging, &mut self.style.merging);
        ours.blends[self.colors.len()..][..other.colors.len()]
            .copy_from_slice(&theirs.blends[..other.colors.len()]);
        if theirs.depth_test != usual.depth_test {
            ours.depth_test = theirs.depth_test;
        }
        if theirs.bias != usual.bias {
            ours.bias = theirs.bias;
        }
        ours.writes_depth &= theirs.writes_depth;
        self.style.viewport = other.style.viewport.or(self.style.viewport);
        self.style.scissor = other.style.scissor.or(self.style.scissor);
        self.colors.extend(other.colors);
        self.depths.extend(other.depths);
        self.clears_depth |= other.clears_depth;
        self.cleared_depth = other.cleared_depth.or(self.cleared_depth);
        self.is_reversed |= other.is_reversed;
    }

    pub fn set_blend(&mut self, blend: Blend) {
        self.style.merging.blends[..self.colors.len()].fill(blend);
    }

    fn targets(&self) -> impl Iterator<Item = &RawTarget> {
        self.colors.iter().chain(&self.depths)
    }

    /// All the images that it changes.
    pub fn images(&self) -> impl Iterator<Item = &RawImage> {
        let resolved = self.colors.iter().flat_map(|it| &it.resolve).map(|(image, _)| image);
        self.targets().map(|it| &it.image).chain(resolved)
    }

    pub(super) fn images_mut(&mut self) -> impl Iterator<Item = &mut RawImage> {
        self.colors.iter_mut().chain(&mut self.depths).flat_map(
            |RawTarget { image, resolve, .. }| {
                std::iter::once(image).chain(resolve.as_mut().map(|(image, _)| image))
            },
        )
    }

    fn first(&self) -> &RawTarget {
        self.targets().next().expect("a canvas is made of an image")
    }

    fn size(&self) -> [u32; 2] {
        let [width, height, _] = self.first().part.size;
        [width, height]
    }

    pub(super) fn attachments(&self) -> Attachments<'_> {
        fn attachment(RawTarget { image, part, clear, resolve }: &RawTarget) -> Attachment<'_> {
            let resolve = resolve.as_ref().map(|(image, part)| (&image.allocation.handle, *part));
            let (format, facet) = (image.shape.format, part.facet());
            Attachment { image: &image.allocation.handle, format, facet, clear: *clear, resolve }
        }
        let depth = self.cleared_depth.unwrap_or(if self.is_reversed { 0.0 } else { 1.0 });
        let clear = self.clears_depth.then_some([depth.to_bits(), 0, 0, 0]);
        Attachments {
            size: self.size(),
            samples: self.first().image.shape.samples,
            colors: self.colors.iter().map(attachment).collect(),
            depth: self.depths.first().map(|it| Attachment { clear, ..attachment(it) }),
        }
    }

    pub(super) fn check(&self, engine: &Engine) -> Result<()> {
        for (index, RawTarget { image, part, resolve, .. }) in self.colors.iter().enumerate() {
            let name = || match index {
                0 => "the image to draw on".into(),
                _ => format!("image {} of the canvas", index + 1),
            };
            self.check_image(engine, image, *part, &name)?;
            if let Some((image, part)) = resolve {
                self.check_image(engine, image, *part, &|| "the image to resolve into".into())?;
                let (device, format) = (&engine.info.name, image.shape.format);
                if !engine.backend.format_abilities(format).resolves {
                    return Err(Error::invalid(format!(
                        "{device} cannot resolve {format:?} images"
                    )));
                }
            }
        }
        self.check_room(engine)?;
        match &self.depths[..] {
            [] if self.clears_depth => {
                Err(Error::invalid("the canvas has `clear_depth`, but no depth image"))
            }
            [] => Ok(()),
            _ if let Some(depth) = self.cleared_depth.filter(|it| !(0.0..=1.0).contains(it)) => {
                Err(Error::invalid(format!(
                    "a depth is from 0 to 1, so none is cleared to {depth}"
                )))
            }
            [depth] => {
                self.check_image(engine, &depth.image, depth.part, &|| "the depth image".into())
            }
            _ => Err(Error::invalid("the canvas has two depth images, and can have only one")),
        }
    }

    fn check_image(
        &self,
        engine: &Engine,
        image: &RawImage,
        part: Part,
        name: &dyn Fn() -> String,
    ) -> Result<()> {
        engine.check_owns(&image.allocation, name)?;
        image.check_layer(part, name)?;
        let ([width, height], [own_width, own_height, _]) = (self.size(), part.size);
        if (width, height) == (own_width, own_height) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the image to draw on is {width} x {height}, but {} is {own_width} x {own_height}, and \
             the two must be of one size",
            name()
        )))
    }

    fn check_room(&self, engine: &Engine) -> Result<()> {
        let limits = &engine.info.limits;
        check_limit(self.colors.len() as u64, limits.max_colors, "max_colors", || {
            "the number of images of colours on a canvas".into()
        })?;
        // As WebGPU counts them, with each channel of a byte widened to two.
        let bytes =
            self.colors.iter().map(|it| it.image.shape.format).fold(0, |sum: u32, format| {
                let (kept, channels) = format.layout();
                let channel = if channels == 4 { kept.size().max(2) } else { kept.size() };
                sum.next_multiple_of(kept.size()) + channel * channels
            });
        check_limit(
            bytes.into(),
            limits.max_color_bytes,
            "maxColorAttachmentBytesPerSample",
            || "the size in bytes of one pixel's colours on a canvas".into(),
        )
    }

    pub(super) fn check_style(&self, engine: &Engine, style: &Style) -> Result<()> {
        let mut blends = self.colors.iter().zip(style.merging.blends);
        blends.try_for_each(|(it, blend)| check_blend(engine, blend, it.image.shape.format))?;
        let slope = f32::from_bits(style.merging.bias.1);
        if !slope.is_finite() {
            return Err(Error::invalid(format!("the slope of a depth bias cannot be {slope}")));
        }
        if let Some([_, [width, height]]) = style.viewport.filter(|[_, size]| size.contains(&0)) {
            return Err(Error::invalid(format!(
                "a viewport of {width} x {height} has a side of 0"
            )));
        }
        self.check_rectangle("viewport", style.viewport)?;
        self.check_rectangle("scissor", style.scissor)
    }

    fn check_rectangle(&self, name: &str, rectangle: Option<Rectangle>) -> Result<()> {
        let (Some([corner, size]), whole @ [width, height]) = (rectangle, self.size()) else {
            return Ok(());
        };
        if (0..2).all(|axis| corner[axis].saturating_add(size[axis]) <= whole[axis] as usize) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "a {name} of size {size:?} at {corner:?} reaches outside the canvas, which is {width} x \
             {height}"
        )))
    }
}

fn check_blend(engine: &Engine, blend: Blend, format: Format) -> Result<()> {
    let reason = match blend {
        Blend::Replace => return Ok(()),
        _ if !format.scalar().is_float() => "holds integers",
        Blend::Alpha | Blend::Premultiplied if format.layout().1 < 4 => "has no alpha",
        _ if engine.backend.format_abilities(format).blends => return Ok(()),
        _ => {
            let device = &engine.info.name;
            return Err(Error::invalid(format!("{device} cannot blend {format:?} images")));
        }
    };
    Err(Error::invalid(format!(
        "`Blend::{blend:?}` cannot draw on an image of {format:?}, which {reason}"
    )))
}
