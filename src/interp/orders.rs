//! Orders in which a reduce may combine the elements of a row. `tt.reduce` promises none.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// One after another, starting with this element and wrapping round.
    From(usize),
    Backward,
    /// The first half with the second, lane by lane, until one element is left.
    Halves,
    /// Each element with its neighbour, until one is left.
    Pairs,
}

impl Grouping {
    /// The one that the interpreter uses.
    pub const INDEX_ORDER: Self = Self::From(0);
    /// These differ from it, and from each other, as much as orders can.
    pub const OTHERS: [Self; 3] = [Self::Backward, Self::Halves, Self::Pairs];

    /// Those, and a start at each element of a row so long. Where elements tie, as two zeros do in a maximum, the first
    /// or the last of them wins, so each must come there.
    pub fn others(length: usize) -> impl Iterator<Item = Self> {
        const MOST_ROTATIONS: usize = 64;
        Self::OTHERS.into_iter().chain((1..length.min(MOST_ROTATIONS)).map(Self::From))
    }

    /// `None` for a row without elements.
    pub fn reduce<T: Clone, E>(
        self,
        mut row: Vec<T>,
        mut combine: impl FnMut(T, T) -> Result<T, E>,
    ) -> Result<Option<T>, E> {
        match self {
            Self::From(first) => row.rotate_left(first),
            Self::Backward => row.reverse(),
            Self::Halves | Self::Pairs => {
                while row.len() > 1 {
                    let half = row.len() / 2;
                    let places =
                        (0..half).map(|at| if self == Self::Halves { (at, at + half) } else { (2 * at, 2 * at + 1) });
                    let combined = places.map(|(a, b)| combine(row[a].clone(), row[b].clone()));
                    row = combined.chain(row[2 * half..].iter().cloned().map(Ok)).collect::<Result<_, E>>()?;
                }
            }
        }
        let mut rest = row.into_iter();
        rest.next().map(|first| rest.try_fold(first, combine)).transpose()
    }
}
