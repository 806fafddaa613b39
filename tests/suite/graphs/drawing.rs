use super::thrice;
use crate::graphics::common::{Paint, Place};
use crate::support::*;
use clsl::{Rgba32f, Topology, uniform};

#[test]
fn draws_are_replayed_with_the_uniforms_of_both_stages() {
    const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
    on_devices(has_driver, |device| {
        let (mut image, mut depth) =
            (device.image::<Rgba32f>([16; 2])?, device.depth_image([16; 2])?);
        let mut graph = device.record(|| {
            let point = &device.upload(&[[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]])?;
            let triangle = Topology::Triangles.vertices(3);
            let canvas = image.canvas().depth(&mut depth).clear_depth();
            device.draw(triangle, canvas, Place { point, depth: 0.5 }, Paint { color: RED })?;
            device.label("second", || {
                let (canvas, color) = (image.canvas().depth(&mut depth), [0.0; 4]);
                device.draw(triangle, canvas, Place { point, depth: 0.75 }, Paint { color })
            })
        })?;
        let mut expected = RED;
        thrice(&mut graph, |turn, graph| {
            assert_same(&image.read()?, &[expected; 256]);
            expected = [0.0, turn as f32, 0.0, 1.0];
            graph.set(uniform!(Place, depth).under("second"), 0.25)?;
            graph.set(uniform!(Paint, color).under("second"), expected)
        })?;
        assert_same(&depth.read()?, &[0.25; 256]);
        Ok(())
    });
}
