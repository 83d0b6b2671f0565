//! NumPy's NPZ, as a tree.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, NpyFile, Order, TypeChar};
use zip::ZipArchive;

use super::tree::Node;

const MOST_ARRAYS: usize = 1024;
/// A larger array, such as a map or the corners of the boards, is no part of a camera.
const MOST_ARRAY_BYTES: u64 = 4096;

pub fn read(path: &Path) -> Result<Node> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
    let count = archive.len();
    ensure!(
        count <= MOST_ARRAYS,
        "it has {count} arrays, which exceeds the limit of {MOST_ARRAYS}"
    );
    let member = |index| {
        let file = archive.by_index(index)?;
        let name = file.name().trim_end_matches(".npy").to_owned();
        let mut bytes = Vec::new();
        file.take(MOST_ARRAY_BYTES + 1).read_to_end(&mut bytes)?;
        let node = array(&bytes).with_context(|| format!("the array {name:?}"))?;
        Ok((name, node))
    };
    (0..count)
        .map(member)
        .collect::<Result<_>>()
        .map(Node::Section)
}

fn array(bytes: &[u8]) -> Result<Node> {
    if bytes.len() as u64 > MOST_ARRAY_BYTES {
        return Ok(Node::Other("a large array"));
    }
    let file = NpyFile::new(bytes)?;
    let DType::Plain(plain) = file.dtype() else {
        return Ok(Node::Other("a structured array"));
    };
    let promised = file
        .len()
        .saturating_mul(plain.num_bytes().unwrap_or(1).max(1) as u64);
    ensure!(
        promised <= MOST_ARRAY_BYTES || plain.type_char() == TypeChar::Object,
        "it is cut short"
    );
    let rows = match file.order() {
        Order::Fortran => file.shape().first().map_or(1, |&rows| rows as usize),
        Order::C => 1,
    };
    let items = match (plain.type_char(), plain.size_field()) {
        (TypeChar::Float, 8) => texts::<f64>(file)?,
        // As the f64 that OpenCV would widen it to.
        (TypeChar::Float, 4) => file
            .into_vec::<f32>()?
            .iter()
            .map(|&x| text(f64::from(x)))
            .collect(),
        (TypeChar::Int, 8) => texts::<i64>(file)?,
        (TypeChar::Int, 4) => texts::<i32>(file)?,
        (TypeChar::Uint, 4) => texts::<u32>(file)?,
        (TypeChar::Uint, 2) => texts::<u16>(file)?,
        (TypeChar::Bool, _) => texts::<bool>(file)?,
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => texts::<String>(file)?,
        (TypeChar::Object, _) => return Ok(Node::Other("a pickled object")),
        _ => return Ok(Node::Other("an array of an unusual type")),
    };
    let columns = items.len() / rows.max(1);
    let by_rows = (0..items.len()).map(|at| items[at % columns * rows + at / columns].clone());
    Ok(Node::List(by_rows.collect()))
}

fn text(value: impl ToString) -> Node {
    Node::Text(value.to_string())
}

fn texts<T: npyz::Deserialize + ToString>(file: NpyFile<&[u8]>) -> Result<Vec<Node>> {
    Ok(file.into_vec::<T>()?.into_iter().map(text).collect())
}
