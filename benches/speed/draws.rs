//! The host's time for each of many draws in one pass.

use crate::harness::{Bench, Outcome, check, elapsed, median};
use clsl::{Buffer, Device, Filter, Image, R32f, Result, Topology, Wrap, define_library};
use std::time::Duration;

define_library! {
    shaders
    (define-shader place (:vertex) ((corner :vec2) &uniform (model :mat4))
      (* model (vec4 corner 0 1)))

    (define-shader paint (:fragment) (&uniform (skin :texture-2d) (tint :vec4))
      (+ (x tint) (x (sample skin (vec2 0.5)))))
}

/// Each draw covers one pixel of an image with this side.
const SIDE: usize = 64;
const DRAWS: usize = SIDE * SIDE;
const MODELS: usize = 64;
const BUDGET: Duration = Duration::from_nanos(1500);

/// Which model each draw has.
type Choice = fn(usize) -> usize;

struct Model {
    corners: Buffer<[f32; 2]>,
    indices: Buffer<u32>,
    skin: Image<R32f>,
}

pub fn run(bench: &Bench) -> Outcome {
    let device = &bench.device;
    if !device.supports::<shaders::Place>() {
        println!("This device does not draw.");
        return Ok(());
    }
    let models =
        (0..MODELS).map(|number| Model::new(device, number)).collect::<Result<Vec<_>>>()?;
    let mut image = device.image::<R32f>([SIDE; 2])?;
    // The flush is where a back end encodes and submits, so it counts. The wait for the device does not.
    let mut time = |which: Choice, work: &dyn Fn(&mut Image<R32f>) -> Result<()>| {
        image.write(&[0.0; DRAWS])?;
        let whole = median(21, || {
            device
                .finish()
                .and_then(|()| elapsed(|| work(&mut image).and_then(|()| device.flush())))
        })?;
        let expected = Vec::from_iter((0..DRAWS).map(|draw| (draw + DRAWS * which(draw)) as f32));
        check("the picture", &image.read()?, &expected).map(|()| whole / DRAWS as u32)
    };
    let cases: [(_, Choice); 3] = [
        ("one mesh and texture", |_| 0),
        ("64 of each, in order of model", |draw| draw / (DRAWS / MODELS)),
        ("another mesh and texture at every draw", |draw| draw % MODELS),
    ];
    for (case, which) in cases {
        let each = time(which, &|image| {
            device.pass(image.canvas(), |pass| {
                (0..DRAWS).try_for_each(|draw| {
                    let (geometry, place, paint) = models[which(draw)].at(draw);
                    pass.draw(geometry, place, paint)
                })
            })
        })?;
        bench.report(
            &format!("Each of {DRAWS} draws in a pass, with {case}"),
            each,
            ("the budget", Some(BUDGET), Some(1.0)),
        );
    }
    let alone = time(|_| 0, &|image| {
        (0..DRAWS).try_for_each(|draw| {
            let (geometry, place, paint) = models[0].at(draw);
            device.draw(geometry, image.canvas(), place, paint)
        })
    })?;
    bench.report(
        "Each as a `draw` of its own",
        alone,
        ("the budget in a pass", Some(BUDGET), None),
    );
    Ok(())
}

impl Model {
    fn new(device: &Device, number: usize) -> Result<Model> {
        let mut skin = device.image([1, 1])?;
        skin.write(&[(DRAWS * number) as f32])?;
        let corners = device.upload(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])?;
        Ok(Model { corners, indices: device.upload(&[0, 1, 2, 2, 1, 3])?, skin })
    }

    fn at(&self, pixel: usize) -> (clsl::Geometry<'_>, shaders::Place<'_>, shaders::Paint<'_>) {
        let side = 2.0 / SIDE as f32;
        let [x, y] = [pixel % SIDE, pixel / SIDE].map(|it| it as f32 * side - 1.0);
        let model = [[side, 0.0, 0.0, 0.0], [0.0, side, 0.0, 0.0], [0.0; 4], [x, y, 0.0, 1.0]];
        let paint = shaders::Paint {
            skin: self.skin.texture(Filter::Nearest, Wrap::Clamp),
            tint: [pixel as f32; 4],
        };
        (
            Topology::Triangles.indexed(&self.indices),
            shaders::Place { corner: &self.corners, model },
            paint,
        )
    }
}
