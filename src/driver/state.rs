//! The values that a queue shares among its handlers.

use std::{any::Any, rc::Rc};

/// Found by type. Of several of one type, the last counts.
#[derive(Clone, Debug, Default)]
pub struct SharedState(Rc<[Rc<dyn Any>]>);

impl SharedState {
    pub fn with<T: 'static>(&self, value: T) -> Self {
        Self(self.0.iter().cloned().chain([Rc::new(value) as Rc<dyn Any>]).collect())
    }

    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.iter().rev().find_map(|value| value.downcast_ref())
    }
}
