//! A render pass as it waits in a batch, and how it is encoded.

use super::commands::Region;

use wgpu::{LoadOp, StoreOp, TextureView};

#[derive(Default)]
pub(super) struct RenderPass {
    pub colors: Vec<ColorTarget>,
    pub depth: Option<(TextureView, LoadOp<f32>)>,
    pub steps: Vec<Step>,
    /// The hidden blocks of its shaders, which go to the device with the batch.
    pub blocks: Vec<u8>,
}

pub(super) struct ColorTarget {
    pub view: TextureView,
    /// Of a volume.
    pub slice: Option<u32>,
    pub load: LoadOp<wgpu::Color>,
    pub resolve: Option<TextureView>,
}

pub(super) enum Step {
    Pipeline(wgpu::RenderPipeline),
    Group(u32, wgpu::BindGroup),
    /// The group last given for this index, with any offset into the pass's blocks.
    Bind(u32, Option<u32>),
    Viewport([f32; 4]),
    Scissor([u32; 4]),
    Indices(Box<Region>, wgpu::IndexFormat),
    Draw {
        vertices: u32,
        instances: u32,
        is_indexed: bool,
    },
    Indirect {
        commands: Box<Region>,
        count: u32,
        is_indexed: bool,
    },
}

impl ColorTarget {
    pub fn cleared(view: TextureView) -> ColorTarget {
        ColorTarget {
            view,
            slice: None,
            load: LoadOp::Clear(wgpu::Color::TRANSPARENT),
            resolve: None,
        }
    }
}

impl RenderPass {
    /// Its blocks will be `first_block` bytes into the buffer that its groups have for them.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, first_block: u32) {
        let colors = Vec::from_iter(self.colors.iter().map(|it| {
            Some(wgpu::RenderPassColorAttachment {
                view: &it.view,
                depth_slice: it.slice,
                resolve_target: it.resolve.as_ref(),
                ops: wgpu::Operations { load: it.load, store: StoreOp::Store },
            })
        }));
        let depth =
            self.depth.as_ref().map(|&(ref view, load)| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load, store: StoreOp::Store }),
                stencil_ops: None,
            });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: depth,
            ..Default::default()
        });
        let mut groups = [None; 2];
        for step in &self.steps {
            match *step {
                Step::Pipeline(ref pipeline) => pass.set_pipeline(pipeline),
                Step::Group(index, ref group) => groups[index as usize] = Some(group),
                Step::Bind(index, offset) => {
                    let offset = offset.map(|offset| first_block + offset);
                    pass.set_bind_group(index, groups[index as usize], offset.as_slice())
                }
                Step::Viewport([x, y, width, height]) => {
                    pass.set_viewport(x, y, width, height, 0.0, 1.0)
                }
                Step::Scissor([x, y, width, height]) => pass.set_scissor_rect(x, y, width, height),
                Step::Indices(ref indices, format) => pass
                    .set_index_buffer(indices.buffer.slice(indices.offset..indices.end()), format),
                Step::Draw { vertices, instances, is_indexed } => match is_indexed {
                    true => pass.draw_indexed(0..vertices, 0, 0..instances),
                    false => pass.draw(0..vertices, 0..instances),
                },
                Step::Indirect { ref commands, count, is_indexed } => match is_indexed {
                    true => {
                        pass.multi_draw_indexed_indirect(&commands.buffer, commands.offset, count)
                    }
                    false => pass.multi_draw_indirect(&commands.buffer, commands.offset, count),
                },
            }
        }
    }
}
