//! The raycaster on Intel's OpenCL CPU runtime.

use zerun_builtins::raycast::{self, Camera, Frame, Guard, PixelFormat, Pixels, Style};
use zerun_builtins::raycast::{Transfer, Volume};
use zerun_types::Result;

use super::GPU;
use super::runtime::{Memory, OpenCl};

#[test]
fn a_ray_through_half_a_cube_has_the_known_opacity() -> Result<()> {
    const SIDE: usize = 64;
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let is_filled = |index| (8..24).contains(&(index / (32 * 32)));
    let values: Vec<f32> = (0..32 * 32 * 32).map(|i| f32::from(is_filled(i))).collect();
    let mut voxels = Memory::new(&values);
    let mut pixels = Memory::new(&[[0f32; 4]; SIDE * SIDE]);
    let transfer = Transfer::from_entries(&[[0.0; 4], [1.0; 4]])?;
    // Without a range, the plan measures one.
    let style = Style::default().weight(0.5).transfer(transfer);
    let source = raycast::Source {
        view: voxels.span().into(),
        components: 1,
        storage: raycast::Storage::default(),
        guard: Guard::None,
        style: &style,
    };
    for skipping in [false, true] {
        let frame = Frame::new([SIDE as u32; 2])
            .camera(Camera::default().orthographic(true))
            .sampling(raycast::Sampling::Nearest)
            .skip_empty_space(skipping);
        let picture = Pixels {
            view: pixels.span().into(),
            format: PixelFormat::RgbaF32,
        };
        let plan = raycast::draw(&GPU, &Volume::new([32; 3]), &[source], &frame, picture)?;
        // SAFETY: both memories outlive the run.
        unsafe { runtime.run(&plan, &[]) };
        let drawn = pixels.contents::<[f32; 4]>();
        // 32 samples, each of which lets 63/64 through.
        let expected = 1.0 - (63.0f32 / 64.0).powi(32);
        let [.., alpha] = drawn[SIDE * SIDE / 2 + SIDE / 2];
        assert!((alpha - expected).abs() < 1e-4, "{alpha}");
        assert_eq!(drawn[0], [0.0; 4]);
    }
    Ok(())
}
