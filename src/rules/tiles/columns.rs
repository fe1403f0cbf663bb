//! The columns of a tile, as a smaller tile that its mask cuts only between rows.

use super::linear::Linear;
use super::{MOST_AXES, Place, Places, Reader};
use crate::egraph::Id;
use crate::ir::{Elem, OpKind, Shape};
use crate::rules::Datum;

impl Reader<'_, '_> {
    /// `[pointers mask]` of shape `[rows width]`, or with a `distance` of shape `[rows 2 width]`. The tile may have one
    /// long axis besides `axis`. The mask keeps only its upper bounds on that one, so the columns must be known to be on.
    pub fn columns(
        &mut self,
        [pointers, mask]: [Id; 2],
        axis: usize,
        width: i64,
        distance: Option<&Datum>,
    ) -> Option<Datum> {
        let shape = self.sizes.clone();
        let mut others = (0..shape.len()).filter(|&other| other != axis && shape[other] > 1);
        let rows = others.next();
        (others.next().is_none() && (1..=shape[axis]).contains(&width)).then_some(())?;
        let pair = distance.map(|_| 2);
        self.sizes =
            [rows.map_or(1, |rows| shape[rows])].into_iter().chain(pair).chain([shape[axis]]).collect::<Shape>();
        let last = self.sizes.len() - 1;
        let place = |source: usize| {
            let mut strides = [0; MOST_AXES];
            (strides[0], strides[last]) = ((Some(source) == rows).into(), (source == axis).into());
            Place { strides, ..Place::ZERO }
        };
        let places: Places = (0..shape.len()).map(place).collect();
        let (mut pointers, mut bounds) = (self.linear(pointers, &places)?, self.bounds(mask, &places)?);
        if let Some(distance) = distance {
            pointers = self.paired(&pointers, distance)?;
        }
        bounds.conditions.clear();
        bounds.starts.clear();
        bounds.ends.retain(|&(along, _)| along == 0);
        bounds.below.retain(|(value, _)| value.ramp() == Some((0, 1)));
        self.sizes[last] = width;
        let pointers = self.write(&pointers)?;
        let parts = [self.spread(pointers, &self.sizes.clone())?, self.write_mask(bounds)?];
        Some(parts.map(Datum::Term).into_iter().collect())
    }

    /// `value`, moving as far along the middle axis as it does in `distance` columns.
    fn paired(&mut self, value: &Linear, distance: &Datum) -> Option<Linear> {
        let (mut value, elem) =
            (value.clone(), self.elem(value.class).filter(|elem| elem.is_int()).unwrap_or(Elem::I64));
        if let Some((_, parts)) = &mut value.parts {
            *parts = parts.iter().map(|part| self.paired(part, distance)).collect::<Option<_>>()?;
        } else if value.steps[2] != Datum::Int(0) {
            let distance = self.cast(distance, elem)?;
            value.steps[1] = self.binary(OpKind::Muli, &value.steps[2], &distance, elem)?;
        }
        Some(value)
    }
}
