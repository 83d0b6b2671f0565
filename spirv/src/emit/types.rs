//! LLVM's types and values, as text.

use std::fmt::{self, Display};

use crate::ir::{Op, Type};

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub element: Element,
    /// 1 for a scalar.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Integer(u32),
    Float(u32),
    /// In this address space.
    Pointer(u32),
}

impl Ty {
    pub const BOOL: Self = Self::integer(1);
    pub const I32: Self = Self::integer(32);
    pub const I64: Self = Self::integer(64);
    pub const PTR: Self = Self::scalar(Element::Pointer(0));

    pub const fn scalar(element: Element) -> Self {
        Self { element, count: 1 }
    }

    pub const fn integer(bits: u32) -> Self {
        Self::scalar(Element::Integer(bits))
    }

    pub fn times(self, count: u32) -> Self {
        Self { count, ..self }
    }

    pub fn element_bits(self) -> u32 {
        match self.element {
            Element::Integer(bits) | Element::Float(bits) => bits,
            Element::Pointer(_) => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        (self.element_bits() * self.count).div_ceil(8).into()
    }

    /// As it appears in the names of intrinsics.
    pub fn mangled(self) -> String {
        let element = match self.element {
            Element::Integer(bits) => format!("i{bits}"),
            Element::Float(bits) => format!("f{bits}"),
            Element::Pointer(space) => format!("p{space}"),
        };
        match self.count {
            1 => element,
            count => format!("v{count}{element}"),
        }
    }

    pub fn zero(self) -> Reg {
        self.named("zeroinitializer")
    }

    /// An integer constant, the same in each element.
    pub fn constant(self, value: i64) -> Reg {
        self.sequence((0..self.count).map(|_| value))
    }

    /// Integer constants, one for each element.
    pub fn sequence(self, values: impl IntoIterator<Item = i64>) -> Reg {
        let unused = 64u32.saturating_sub(self.element_bits());
        let numbers = values.into_iter().map(|value| value << unused >> unused);
        let scalar = self.times(1);
        let items: Vec<_> = match self.count {
            1 => numbers.map(|number| number.to_string()).collect(),
            _ => numbers.map(|number| format!("{scalar} {number}")).collect(),
        };
        match self.count {
            1 => self.named(items.concat()),
            _ => self.named(format!("<{}>", items.join(", "))),
        }
    }

    pub fn named(self, name: impl Into<String>) -> Reg {
        let name = name.into();
        Reg { ty: self, name }
    }
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Self::scalar(match ty {
            Type::Ptr => Element::Pointer(0),
            _ if ty.is_float() => Element::Float(ty.bits()),
            _ => Element::Integer(ty.bits()),
        })
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            _ if self.count > 1 => write!(f, "<{} x {}>", self.count, self.times(1)),
            Element::Integer(bits) => write!(f, "i{bits}"),
            Element::Float(16) => f.write_str("half"),
            Element::Float(32) => f.write_str("float"),
            Element::Float(_) => f.write_str("double"),
            Element::Pointer(0) => f.write_str("ptr"),
            Element::Pointer(space) => write!(f, "ptr addrspace({space})"),
        }
    }
}

/// An LLVM value. It displays with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reg {
    pub ty: Ty,
    pub name: String,
}

impl Reg {
    /// The constant that `op` stands for, if any.
    pub fn literal(op: Op, ty: Type) -> Option<Self> {
        let llvm = Ty::from(ty);
        let bits = match op {
            Op::Const(bits) => Ty::integer(ty.bits()).constant(bits as i64),
            Op::Undef => return Some(llvm.named("zeroinitializer")),
            _ => return None,
        };
        Some(match ty {
            Type::Ptr => llvm.named(format!("inttoptr ({bits} to ptr)")),
            _ if ty.is_float() => llvm.named(format!("bitcast ({bits} to {llvm})")),
            _ => bits,
        })
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}
