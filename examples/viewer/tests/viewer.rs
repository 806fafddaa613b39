//! Runs the viewer as a user does, on files that are written here.

use image::{Rgba, RgbaImage};
use std::path::{Path, PathBuf};
use std::{io::Write, process::Command};

/// An upright square with a picture on it, which its node turns upside down.
const SQUARE: &str = r#"{
    "asset": {"version": "2.0"},
    "scenes": [{"nodes": [0]}],
    "nodes": [{"children": [1], "rotation": [0, 0, 1, 0]}, {"mesh": 0, "scale": [50, 50, 50]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
    "textures": [{"source": 0}],
    "images": [{"uri": "skin.png"}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0]},
        {"bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC2"}
    ],
    "bufferViews": [{"buffer": 0, "byteLength": 80, "byteStride": 20}],
    "buffers": [{"uri": "square.bin", "byteLength": 80}]
}"#;

/// A folder with `model.gltf` in it.
fn folder(name: &str, model: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("viewer-{name}"));
    std::fs::create_dir_all(&folder).unwrap();
    let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0f32]];
    let numbers = corners.into_iter().flat_map(|[u, v]| [2.0 * u - 1.0, 1.0 - 2.0 * v, 0.0, u, v]);
    std::fs::write(folder.join("square.bin"), Vec::from_iter(numbers.flat_map(f32::to_le_bytes)))
        .unwrap();
    let quarters = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255]];
    let skin = RgbaImage::from_fn(32, 32, |x, y| Rgba(quarters[(x / 16 + 2 * (y / 16)) as usize]));
    skin.save(folder.join("skin.png")).unwrap();
    std::fs::write(folder.join("model.gltf"), model).unwrap();
    folder
}

/// What it prints, or its complaint.
fn run(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_viewer"));
    let output =
        viewer.args(arguments).current_dir(folder).env("CLSL_CACHE", "off").output().unwrap();
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "{complaint}");
    if output.status.success() { Ok(printed) } else { Err(complaint) }
}

fn picture(folder: &Path, arguments: &[&str], ending: &str) -> Option<RgbaImage> {
    if let Err(error) = clsl::Device::vulkan().or_else(|_| clsl::Device::wgpu()) {
        assert!(std::env::var_os("CI").is_none(), "CI may leave nothing out, but {error}");
        let _ = writeln!(std::io::stderr(), "left out: the viewer's pictures, since {error}");
        return None;
    }
    let printed = run(folder, &[arguments, &["-o", "out.png"]].concat()).unwrap();
    assert!(printed.ends_with(ending), "{printed}");
    Some(image::open(folder.join("out.png")).unwrap().into_rgba8())
}

fn brightness(picture: &RgbaImage, x: u32, y: u32) -> u32 {
    picture.get_pixel(x, y).0[..3].iter().map(|it| u32::from(*it)).sum()
}

#[test]
fn a_file_is_shown_with_its_texture_and_its_nodes_turn() {
    let ending = "drew 2 triangles of model.gltf into out.png\n";
    let Some(picture) = picture(&folder("square", SQUARE), &["model.gltf"], ending) else { return };
    for ([x, y], channel) in [([760, 480], 0), ([520, 480], 1), ([760, 240], 2)] {
        let color = picture.get_pixel(x, y).0.map(u32::from);
        assert!(
            (0..3).all(|it| it == channel || color[channel] > color[it] + 80),
            "at {x}, {y} it is {color:?}"
        );
    }
    // The sky is behind the black quarter's upper edge, and only samples can fall between the two.
    let is_between = |x, y| {
        (brightness(&picture, x, y + 2) + 60..brightness(&picture, x, y - 2).saturating_sub(60))
            .contains(&brightness(&picture, x, y))
    };
    assert!((420..620).filter(|&x| (60..160).any(|y| is_between(x, y))).count() > 50);
}

#[test]
fn the_still_life_casts_shadows() {
    let Some(picture) = picture(&folder("still-life", ""), &[], "of a still life into out.png\n")
    else {
        return;
    };
    let [shaded, sunny] = [600, 700].map(|y| brightness(&picture, 1110, y));
    assert!(shaded + 150 < sunny, "the floor is {shaded} behind the ball, and {sunny} before it");
}

#[test]
fn a_file_that_cannot_be_shown_is_refused_with_the_cause() {
    for (old, new, cause) in [
        (r#""asset""#, "asset", "cannot read model.gltf"),
        ("skin.png", "lost.png", "cannot read model.gltf"),
        (r#""mesh": 0,"#, r#""children": [0],"#, "node 0 is in the scene twice"),
        (r#""type": "VEC2""#, r#""type": "MAT4""#, "in mesh 0: accessor 1 is of the wrong type"),
        (r#"4, "type": "VEC3""#, r#"5, "type": "VEC3""#, "accessor 0 is empty, or does not fit"),
        (r#""mode": 5"#, r#""mode": 0"#, "it has no triangles"),
    ] {
        let complaint =
            run(&folder("bad", &SQUARE.replace(old, new)), &["model.gltf", "-o", "out.png"])
                .unwrap_err();
        assert!(complaint.contains(cause), "{complaint}");
    }
    assert!(
        run(&folder("bad", ""), &["-o"]).unwrap_err().contains("usage: viewer [MODEL] [-o FILE]")
    );
}
