//! JSON, XML and YAML, as trees.

use std::cell::Cell;
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess};

use super::tree::{Node, deeper};

/// The YAML parser's time grows with the square of the brackets that are open.
const MOST_BRACKETS: usize = 10_000;
/// More than a file's own text can make. Only YAML's aliases get there.
const MOST_TREE_BYTES: usize = 128 << 20;

pub fn parse(text: &str) -> Result<Node> {
    match text.trim_start().as_bytes() {
        [] => bail!("it is empty"),
        [b'{' | b'[' | b'/', ..] => json(text),
        [b'<', ..] => xml(
            roxmltree::Document::parse(text.trim_start())?.root_element(),
            0,
        ),
        [b'P', b'K', 3, 4, ..] => {
            bail!("it is a ZIP archive; if NumPy wrote it, its name must end in .npz")
        }
        _ => yaml(text),
    }
}

/// OpenCV writes comments into JSON, and Python NaN, so this reads JSON5.
fn json(text: &str) -> Result<Node> {
    json5::from_str(text)
        .map_err(|error| with_line(text, error.position().map(|at| at.line), error))
}

/// Quotes the line of an error, counted from 0, so that a tab or an odd space shows.
fn with_line(text: &str, line: Option<usize>, error: impl fmt::Display) -> anyhow::Error {
    let line = line.and_then(|line| text.lines().nth(line));
    match line.filter(|line| line.trim().len() > 1 && line.len() < 80) {
        Some(line) => anyhow!("{error}: {line:?}"),
        None => anyhow!("{error}"),
    }
}

/// Of several documents, as `ros2 topic echo` prints them, this reads the first.
fn yaml(text: &str) -> Result<Node> {
    let brackets = text.matches(['[', '{']).count();
    ensure!(
        brackets <= MOST_BRACKETS,
        "it exceeds the limit of {MOST_BRACKETS} bracketed lists in YAML"
    );
    // OpenCV 4 and earlier start with `%YAML:1.0`, which is not YAML.
    let text = text.replacen("%YAML", "#YAML", 1);
    let first = serde_norway::Deserializer::from_str(&text).next();
    Node::deserialize(first.context("it has no document")?).map_err(|error| {
        with_line(
            &text,
            error.location().map(|at| at.line().saturating_sub(1)),
            error,
        )
    })
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = &Cell::new(0);
        Builder { depth: 0, bytes }.deserialize(deserializer)
    }
}

/// Makes a node within the limits.
#[derive(Clone, Copy)]
struct Builder<'a> {
    depth: usize,
    /// Of the whole tree so far.
    bytes: &'a Cell<usize>,
}

impl Builder<'_> {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        let depth = deeper(self.depth).map_err(E::custom)?;
        Ok(Self { depth, ..self })
    }

    fn count<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.bytes.update(|before| before + bytes);
        match self.bytes.get() <= MOST_TREE_BYTES {
            true => Ok(()),
            false => Err(E::custom("its aliases exceed the limit of 128 MiB")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.count(size_of::<Node>())?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Node, E> {
            let text = value.to_string();
            self.count(text.len()).map(|()| Node::Text(text))
        })*
    };
}

impl<'de> de::Visitor<'de> for Builder<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let (inner, mut items) = (self.inner()?, Vec::new());
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Node, A::Error> {
        let (inner, mut members) = (self.inner()?, Vec::new());
        while let Some(key) = object.next_key::<String>()? {
            self.count(key.len())?;
            members.push((key, object.next_value_seed(inner)?));
        }
        Ok(Node::Section(members))
    }
}

/// OpenCV names the items of a list `_`, and may put a text in quotes.
fn xml(element: roxmltree::Node<'_, '_>, depth: usize) -> Result<Node> {
    let member = |child: roxmltree::Node<'_, '_>| {
        Ok((
            child.tag_name().name().to_owned(),
            xml(child, deeper(depth)?)?,
        ))
    };
    let children = element.children().filter(roxmltree::Node::is_element);
    let members = children.map(member).collect::<Result<Vec<_>>>()?;
    if members.is_empty() {
        let parts = element.children().filter(roxmltree::Node::is_text);
        let text: String = parts.filter_map(|part| part.text()).collect();
        return Ok(Node::Text(text.trim().trim_matches('"').into()));
    }
    Ok(match members.iter().all(|(name, _)| name == "_") {
        true => Node::List(members.into_iter().map(|(_, item)| item).collect()),
        false => Node::Section(members),
    })
}
