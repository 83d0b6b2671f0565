//! Finds the entries of one camera in a file that may hold several.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};

use super::keys::{Role, plain, role_of, side_named};
use super::tree::{Node, shortened};

/// The most keys in the sections that describe cameras.
const MOST_ENTRIES: usize = 4096;

/// The sections that an entry lies in, and then the side that its key names. The entry applies to
/// every camera whose own owner starts with these.
type Owner = Vec<String>;

pub struct Entry<'a> {
    pub key: &'a str,
    pub role: Role,
    pub value: &'a Node,
    owner: Owner,
}

impl Entry<'_> {
    pub fn numbers(&self) -> Result<Vec<f64>> {
        self.value
            .numbers()
            .map_err(|error| anyhow!("{} {error}", self.key))
    }
}

/// The entries that apply to the camera called `wanted`, or to the only one.
pub fn of_camera<'a>(tree: &'a Node, wanted: Option<&str>) -> Result<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    collect(tree, &[], &mut entries)?;
    let cameras = cameras(&entries)?;
    let camera = choose(&cameras, wanted)?;
    entries.retain(|entry| camera.starts_with(&entry.owner));

    // A rotation is no rectification if it comes with a translation, or lies between two cameras.
    for index in 0..entries.len() {
        let Entry {
            key, role, owner, ..
        } = &entries[index];
        let comes_with = |role| {
            entries
                .iter()
                .any(|it| it.role == role && it.owner == *owner)
        };
        let is_rotation = *role == Role::Rectification && !plain(key).contains("rect");
        if is_rotation && (comes_with(Role::Translation) || (cameras.len() > 1 && owner != camera))
        {
            ensure!(
                !comes_with(Role::Projection),
                "{key} may be the camera's pose or its rectification; if it is the latter, \
                 name it rectification_matrix, and otherwise remove it"
            );
            entries[index].role = Role::Remark;
        }
    }
    Ok(entries)
}

fn holds_a_camera(node: &Node) -> bool {
    let holds =
        |(key, value): &(String, Node)| role_of(key, value).0.is_focal() || holds_a_camera(value);
    match node {
        Node::List(items) => items.iter().any(holds_a_camera),
        _ => node.members().iter().any(holds),
    }
}

fn collect<'a>(node: &'a Node, owner: &[String], entries: &mut Vec<Entry<'a>>) -> Result<()> {
    let within = |name: &str| [owner, &[camera_name(name)]].concat();
    if let Node::List(items) = node {
        for (number, item) in (1..).zip(items).filter(|(_, item)| holds_a_camera(item)) {
            collect(item, &within(&format!("{number}")), entries)?;
        }
    }
    for (key, value) in node.members() {
        let (role, side) = role_of(key, value);
        if value.is_section() && matches!(role, Role::CameraMatrix | Role::Distortion | Role::Size)
        {
            collect(value, owner, entries)?;
        } else if role == Role::Unknown && holds_a_camera(value) {
            collect(value, &within(key), entries)?;
        } else {
            ensure!(
                entries.len() < MOST_ENTRIES,
                "it exceeds the limit of {MOST_ENTRIES} keys"
            );
            let owner = side.map_or_else(|| owner.to_vec(), within);
            entries.push(Entry {
                key: shortened(key),
                role,
                value,
                owner,
            });
        }
    }
    Ok(())
}

fn camera_name(name: &str) -> String {
    let name = shortened(name);
    side_named(&plain(name)).unwrap_or(name).into()
}

/// The owners that no other lies within.
fn cameras(entries: &[Entry<'_>]) -> Result<Vec<Owner>> {
    ensure!(
        entries.iter().any(|entry| entry.role.is_focal()),
        "it has no camera matrix: no key such as camera_matrix, mtx or K, and no fx"
    );
    let mut cameras: Vec<Owner> = Vec::new();
    let lenses = entries
        .iter()
        .filter(|entry| entry.role.describes_the_lens());
    // In order, an owner is followed by those within it.
    for owner in BTreeSet::from_iter(lenses.map(|entry| &entry.owner)) {
        cameras.pop_if(|outer| owner.starts_with(outer));
        cameras.push(owner.clone());
    }
    Ok(cameras)
}

fn choose<'a>(cameras: &'a [Owner], wanted: Option<&str>) -> Result<&'a Owner> {
    let is_wanted = |camera: &&Owner| {
        wanted.is_none_or(|name| {
            camera.join("/") == name || camera.last() == Some(&camera_name(name))
        })
    };
    let names = cameras
        .iter()
        .take(16)
        .map(|camera| format!("{:?}", camera.join("/")));
    let names = Vec::from_iter(names).join(", ");
    match (
        &Vec::from_iter(cameras.iter().filter(is_wanted))[..],
        wanted,
    ) {
        ([camera], _) => Ok(camera),
        ([], Some(_)) if cameras[0].is_empty() => {
            bail!("it has only one camera; leave out --camera")
        }
        ([], Some(name)) => bail!("it has no camera {name:?}, only {names}"),
        _ => bail!("it has the cameras {names}; choose one with --camera"),
    }
}
