//! Reads the meshes and materials of a glTF file, at rest: it applies no animation or skin.

use crate::model::{Material, Mesh, Model, Skin};
use crate::shaders::{Finish, Vertex};
use anyhow::{Context, Result, bail, ensure};
use clsl::{Filter, Wrap};
use glam::Mat4;
use gltf::accessor::{DataType, Dimensions};
use gltf::texture::{MagFilter, WrappingMode};
use gltf::{Accessor, Primitive, Semantic, material::AlphaMode, mesh::Mode};
use image::RgbaImage;
use std::{collections::HashSet, path::Path};

pub fn load(path: &Path) -> Result<Model> {
    let (document, buffers, images) = gltf::import(path)?;
    let mut model = Model {
        pictures: images.into_iter().map(picture).collect::<Result<_>>()?,
        ..Model::default()
    };
    let mut primitives = Vec::new();
    for mesh in document.meshes() {
        let start = model.meshes.len();
        for primitive in mesh.primitives() {
            let read = triangles(&primitive, &buffers)
                .with_context(|| format!("in mesh {}", mesh.index()));
            model.meshes.extend(read?);
        }
        primitives.push(start..model.meshes.len());
    }
    let scene = document.default_scene().or(document.scenes().next()).context("it has no scene")?;
    let (mut waiting, mut seen) =
        (Vec::from_iter(scene.nodes().map(|it| (it, Mat4::IDENTITY))), HashSet::new());
    while let Some((node, parent)) = waiting.pop() {
        ensure!(seen.insert(node.index()), "node {} is in the scene twice", node.index());
        let place = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        let meshes = node.mesh().map_or(0..0, |mesh| primitives[mesh.index()].clone());
        model.parts.extend(meshes.map(|mesh| (mesh, place)));
        waiting.extend(node.children().map(|child| (child, place)));
    }
    Ok(model)
}

fn picture(
    gltf::image::Data { pixels, format, width, height }: gltf::image::Data,
) -> Result<RgbaImage> {
    use gltf::image::Format::*;
    let bytes = match format {
        R8 | R8G8 | R8G8B8 | R8G8B8A8 => pixels,
        R16 | R16G16 | R16G16B16 | R16G16B16A16 => {
            pixels.as_chunks().0.iter().map(|pair| (u16::from_ne_bytes(*pair) >> 8) as u8).collect()
        }
        _ => bail!("it has a picture of floats"),
    };
    let texels =
        bytes.chunks(bytes.len() / (width as usize * height as usize)).flat_map(
            |texel| match *texel {
                [grey] => [grey, grey, grey, 255],
                [grey, alpha] => [grey, grey, grey, alpha],
                _ => [texel[0], texel[1], texel[2], texel.get(3).copied().unwrap_or(255)],
            },
        );
    RgbaImage::from_raw(width, height, texels.collect()).context("a picture is cut short")
}

/// `None` for points and lines.
fn triangles(primitive: &Primitive, buffers: &[gltf::buffer::Data]) -> Result<Option<Mesh>> {
    let material = primitive.material();
    let set = material.pbr_metallic_roughness().base_color_texture().map_or(0, |it| it.tex_coord());
    // The reader takes these on trust.
    let (floats, fractions) = (&[DataType::F32], &[DataType::F32, DataType::U16, DataType::U8]);
    check(primitive.get(&Semantic::Positions), floats, &[Dimensions::Vec3])?;
    check(primitive.get(&Semantic::Normals), floats, &[Dimensions::Vec3])?;
    check(primitive.get(&Semantic::TexCoords(set)), fractions, &[Dimensions::Vec2])?;
    check(primitive.get(&Semantic::Colors(0)), fractions, &[Dimensions::Vec3, Dimensions::Vec4])?;
    check(
        primitive.indices(),
        &[DataType::U32, DataType::U16, DataType::U8],
        &[Dimensions::Scalar],
    )?;

    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let mut normals = reader.read_normals().into_iter().flatten();
    let mut points = reader.read_tex_coords(set).into_iter().flat_map(|it| it.into_f32());
    let mut colors = reader.read_colors(0).into_iter().flat_map(|it| it.into_rgba_f32());
    let vertices = Vec::from_iter(
        reader.read_positions().context("its positions are missing")?.map(|position| Vertex {
            position,
            normal: normals.next().unwrap_or_default(),
            point: points.next().unwrap_or_default(),
            color: colors.next().unwrap_or([1.0; 4]),
        }),
    );
    let listed: Vec<u32> = match primitive.indices() {
        Some(_) => reader.read_indices().context("its indices are missing")?.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let threes = listed.windows(3).zip([[0, 1, 2], [1, 0, 2]].into_iter().cycle());
    let indices = match primitive.mode() {
        Mode::Triangles => listed.clone(),
        Mode::TriangleStrip => threes.flat_map(|(three, order)| order.map(|i| three[i])).collect(),
        Mode::TriangleFan => {
            threes.flat_map(|(three, _)| [listed[0], three[1], three[2]]).collect()
        }
        _ => return Ok(None),
    };
    Ok(Some(Mesh { vertices, indices, material: convert(&material) }))
}

fn check(accessor: Option<Accessor>, types: &[DataType], shapes: &[Dimensions]) -> Result<()> {
    let Some(accessor) = accessor else { return Ok(()) };
    let (number, count) = (accessor.index(), accessor.count());
    let is_typed = types.contains(&accessor.data_type()) && shapes.contains(&accessor.dimensions());
    ensure!(is_typed, "accessor {number} is of the wrong type");
    let fits = accessor.view().is_none_or(|view| {
        let stride = view.stride().unwrap_or(accessor.size());
        let last = count.saturating_sub(1).saturating_mul(stride).saturating_add(accessor.offset());
        stride >= accessor.size() && last.saturating_add(accessor.size()) <= view.length()
    });
    ensure!(count > 0 && fits, "accessor {number} is empty, or does not fit in its view");
    Ok(())
}

fn convert(material: &gltf::Material) -> Material {
    let (basis, mode) = (material.pbr_metallic_roughness(), material.alpha_mode());
    let finish = Finish {
        color: basis.base_color_factor(),
        glow: material.emissive_factor(),
        metallic: basis.metallic_factor(),
        roughness: basis.roughness_factor(),
        relief: material.normal_texture().map_or(0.0, |it| it.scale()),
        cutoff: if mode == AlphaMode::Mask { material.alpha_cutoff().unwrap_or(0.5) } else { 0.0 },
        opaque: f32::from(mode != AlphaMode::Blend),
    };
    Material {
        finish,
        colors: basis.base_color_texture().map(|it| skin(it.texture())),
        metals: basis.metallic_roughness_texture().map(|it| skin(it.texture())),
        bumps: material.normal_texture().map(|it| skin(it.texture())),
        glows: material.emissive_texture().map(|it| skin(it.texture())),
        is_two_sided: material.double_sided(),
    }
}

fn skin(texture: gltf::Texture) -> Skin {
    let sampler = texture.sampler();
    let filter = if sampler.mag_filter() == Some(MagFilter::Nearest) {
        Filter::Nearest
    } else {
        Filter::Linear
    };
    let wraps = [sampler.wrap_s(), sampler.wrap_t()].map(|wrap| match wrap {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    });
    Skin { picture: texture.source().index(), filter, wraps }
}
