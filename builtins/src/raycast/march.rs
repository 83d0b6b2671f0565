//! Drawing: the march of each brick, after whatever it needs to have measured.

use bytemuck::Zeroable;
use zerun_types::{Error, Region, Result};

use super::interface::{self, constant};
use super::rays::Rays;
use super::source::{Field, constants_for};
use super::vector::padded;
use super::{
    Brick, Frame, MOST_NAMED, Mode, PixelFormat, Pixels, Sampling, Source, Volume, named, range,
    skip,
};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};

static MODULE: KernelModule = kernel_module!("raycast_march");

pub(super) static DENSE: Variant = Variant {
    operation: "raycast",
    name: "raycast_dense",
    module: &MODULE,
    entry_point: "raycast_march",
    chosen_when: "skipping empty space is off, or cannot pay",
};

pub(super) static SKIPPING: Variant = Variant {
    operation: "raycast",
    name: "raycast_skipping",
    module: &MODULE,
    entry_point: "raycast_march",
    chosen_when: "every transfer table has a transparent entry",
};

const MOST_SOURCES: usize = MOST_NAMED;
/// As in `raycast_march.cl`.
const TILE_PIXELS: u32 = 256;

/// Draws the brick of `volume` that `sources` hold.
pub fn draw(
    device: &DeviceTraits,
    volume: &Volume,
    sources: &[Source<'_>],
    frame: &Frame,
    picture: Pixels,
) -> Result<Plan> {
    let rays = Rays::new(volume, frame)?;
    let output = picture.region("the picture", frame.viewport.size)?;
    let fields = fields_that_are_on(volume, sources, &output)?;
    let mut bricks = volume.brick.split(frame.bricks)?;
    if frame.mode == Mode::Maximum {
        // The greatest value on a ray is the same however the ray is cut.
        bricks = vec![volume.brick];
    }
    let mut plan = Plan {
        reads: fields.iter().map(|field| field.region.hull()).collect(),
        writes: vec![output.hull()],
        ..Plan::default()
    };
    let marcher = Marcher::new(&mut plan, device, &volume.brick, &fields, frame, &rays);

    // All bricks but the farthest add to a layer in scratch memory.
    let size @ [width, height] = frame.viewport.size;
    let layer_pitch = u64::from(width) * PixelFormat::RgbaF32.bytes();
    let layer_bytes = u64::from(bricks.len() > 1) * layer_pitch * u64::from(height);
    let layer = Argument::Scratch(plan.add_scratch(layer_bytes.max(1)));
    for (drawn, index) in rays.front_to_back(&bricks).into_iter().enumerate() {
        let (pixels, target) = if drawn + 1 < bricks.len() {
            let target = interface::Target::new(PixelFormat::RgbaF32, size, layer_pitch, [0.0; 4]);
            (layer.clone(), target)
        } else {
            let pitch = output.row_pitch();
            let target = interface::Target::new(picture.format, size, pitch, frame.background);
            (Argument::Pointer(output.start()), target)
        };
        let launch = marcher.launch(&bricks[index], drawn > 0, [pixels, layer.clone()], target);
        plan.launches.push(launch);
    }
    Ok(plan)
}

fn fields_that_are_on<'a>(
    volume: &Volume,
    sources: &[Source<'a>],
    output: &Region,
) -> Result<Vec<Field<'a>>> {
    if !(1..=MOST_SOURCES).contains(&sources.len()) {
        let rule = format!("must be 1 to {MOST_SOURCES}");
        return Err(Error::invalid("the number of sources", sources.len(), rule));
    }
    let mut fields = Vec::new();
    for (number, source) in (1..).zip(sources) {
        source.style.check()?;
        let field = Field::new(volume, source)?;
        output.check_apart(&field.region)?;
        if !source.style.is_on() {
            continue;
        }
        if source.style.range.is_none() && !volume.is_whole() {
            let rule = "a brick needs the range of the whole volume to match its neighbours";
            let argument = format!("the range of source {number}");
            return Err(Error::invalid(argument, "absent", rule));
        }
        fields.push(field);
    }
    Ok(fields)
}

/// What the launches of all bricks share.
struct Marcher {
    /// All but its arguments and traffic.
    template: Launch,
    sources: Argument,
    distances: Argument,
    voxels: Vec<Argument>,
    march: interface::March,
    voxel_bytes: u64,
}

impl Marcher {
    /// Appends the launches that the march depends on.
    fn new(
        plan: &mut Plan,
        device: &DeviceTraits,
        held: &Brick,
        fields: &[Field<'_>],
        frame: &Frame,
        rays: &Rays,
    ) -> Self {
        let described = describe_sources(plan, device, held, fields, frame.mode);
        let reason_not_to_skip = skip::reason_not_to_skip(held, fields, frame);
        let distances = match reason_not_to_skip {
            None => skip::find_distances(plan, device, held, fields, &described),
            Some(_) => Argument::Table(0),
        };
        let planes: Vec<_> = frame.clip_planes.iter().map(|&p| rays.plane(p)).collect();
        let mut template = template(device, fields, frame, reason_not_to_skip);
        template
            .constants
            .push((constant::SHEARED, rays.is_sheared.into()));
        let rays = rays.layout(frame);
        let march = interface::March {
            frame: rays,
            brick: box_of(held),
            interior: interior_of(fields, rays.slack),
            cells: skip::cells(held),
            corner: frame.viewport.corner.map(u32::cast_signed),
            source_count: fields.len() as u32,
            plane_count: planes.len() as u32,
            planes_at: plan.add_table(&planes),
            run: (f64::from(skip::CELL / 2) / frame.step).ceil() as f32,
            specular: frame.specular.into(),
            show_bricks: frame.show_bricks.into(),
            behind_others: 0,
            padding: [0; 3],
        };
        Self {
            template,
            sources: described(0),
            distances,
            voxels: named(fields.iter().map(|field| field.region)).collect(),
            march,
            voxel_bytes: fields.iter().map(Field::voxel_bytes).sum(),
        }
    }

    fn launch(
        &self,
        brick: &Brick,
        behind_others: bool,
        [pixels, nearer]: [Argument; 2],
        target: interface::Target,
    ) -> Launch {
        let march = interface::March {
            brick: box_of(brick),
            behind_others: behind_others.into(),
            ..self.march
        };
        let arguments = [
            pixels,
            nearer,
            Argument::Table(0),
            self.sources.clone(),
            self.distances.clone(),
            Argument::value(target),
            Argument::value(march),
        ];
        Launch {
            arguments: [&arguments[..], &self.voxels].concat(),
            traffic_bytes: (brick.voxels() * self.voxel_bytes as f64) as u64,
            ..self.template.clone()
        }
    }
}

/// Describes the sources to the kernels, and gives the address of each description by its index.
fn describe_sources(
    plan: &mut Plan,
    device: &DeviceTraits,
    held: &Brick,
    fields: &[Field<'_>],
    mode: Mode,
) -> impl Fn(usize) -> Argument + use<> {
    let mut described: Vec<_> = fields.iter().map(|f| f.colours(plan, mode)).collect();
    // The march reads a first source even if all are off.
    described.push(Zeroable::zeroed());
    let table = plan.add_table(&described).into();
    let fitted = range::fit_ranges(plan, device, held, fields, Argument::Table(table));
    move |index| {
        let offset = (index * size_of::<interface::Source>()) as u64;
        match fitted {
            Some(scratch) => Argument::Scratch(scratch + offset),
            None => Argument::Table(table + offset),
        }
    }
}

fn template(
    device: &DeviceTraits,
    fields: &[Field<'_>],
    frame: &Frame,
    reason_not_to_skip: Option<&str>,
) -> Launch {
    let mut constants = constants_for(fields);
    let mode = match frame.mode {
        Mode::Volume => interface::CLOUD,
        Mode::Iso => interface::SURFACES,
        Mode::Maximum => interface::PROJECTION,
    };
    constants.push((constant::MODE, mode.into()));
    let switches = [
        (constant::LINEAR, frame.sampling == Sampling::Linear),
        (constant::ONE_SOURCE, fields.len() == 1),
        (constant::SKIP, reason_not_to_skip.is_none()),
        (constant::LIT, frame.lighting && frame.mode == Mode::Volume),
        (constant::IN_ROWS, !device.serial_groups),
    ];
    constants.extend(switches.map(|(id, on)| (id, on.into())));
    // A core keeps a whole tile's voxels in its cache. On a GPU, smaller groups end sooner.
    let group = TILE_PIXELS / if device.serial_groups { 1 } else { 2 };
    let group = group.min(device.max_group_size);
    let tile_width = if device.serial_groups { 16 } else { 32 };
    let [width, height] = frame.viewport.size;
    let across = width.div_ceil(tile_width);
    let down = height.div_ceil(TILE_PIXELS / tile_width);
    Launch {
        variant: reason_not_to_skip.map_or(&SKIPPING, |_| &DENSE),
        reason: reason_not_to_skip.unwrap_or(SKIPPING.chosen_when).into(),
        constants,
        group_size: [group, 1, 1],
        group_count: [(across * TILE_PIXELS).div_ceil(group), down, 1],
        arguments: Vec::new(),
        traffic_bytes: 0,
    }
}

fn box_of(brick: &Brick) -> interface::Box {
    interface::Box {
        low: padded(brick.origin.map(|at| at as f32)),
        high: padded(brick.end().map(|at| at as f32)),
    }
}

/// What lies more than `slack` within the centres of every source's outermost readable voxels. If
/// nothing does, a box that no ray reaches.
fn interior_of(fields: &[Field<'_>], slack: f32) -> interface::Box {
    const NOWHERE: [f32; 4] = [1e30; 4];
    let (mut low, mut high) = ([0.0_f32; 4], NOWHERE);
    for readable in fields.iter().map(|field| box_of(&field.readable)) {
        for axis in 0..3 {
            low[axis] = low[axis].max(readable.low[axis] + 0.5 + slack);
            high[axis] = high[axis].min(readable.high[axis] - 0.5 - slack);
        }
    }
    if (0..3).any(|axis| low[axis] >= high[axis]) {
        (low, high) = (NOWHERE, NOWHERE);
    }
    interface::Box { low, high }
}
