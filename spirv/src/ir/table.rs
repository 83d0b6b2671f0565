//! Vectors indexed by the IR's own kinds of number.

use std::ops::{Index, IndexMut};

use super::{Block, Value, Variable};

/// A number that indexes a [`Table`].
pub trait Key: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! key {
    ($($name:ident),*) => {$(
        impl Key for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

key!(Value, Block, Variable);

/// A `Vec` that only one kind of number can index.
#[derive(Clone, Debug, Hash)]
pub struct Table<K, T>(Vec<T>, std::marker::PhantomData<K>);

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self(Vec::new(), std::marker::PhantomData)
    }
}

impl<K: Key, T> Table<K, T> {
    pub fn filled(length: usize, item: T) -> Self
    where
        T: Clone,
    {
        Self(vec![item; length], std::marker::PhantomData)
    }

    /// A table with the same keys, and `item` at each.
    pub fn companion<U: Clone>(&self, item: U) -> Table<K, U> {
        Table::filled(self.len(), item)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, key: K) -> Option<&T> {
        self.0.get(key.index())
    }

    pub fn push(&mut self, item: T) -> K {
        self.0.push(item);
        K::new(self.0.len() - 1)
    }
}

impl<K: Key, T> Index<K> for Table<K, T> {
    type Output = T;

    fn index(&self, key: K) -> &T {
        &self.0[key.index()]
    }
}

impl<K: Key, T> IndexMut<K> for Table<K, T> {
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[key.index()]
    }
}
