//! The places between the skeleton's statements, as a dominator tree.

/// A place where pure ops and loads can stand: just before one statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point(u32);

impl Point {
    /// Where parameters and constants are available.
    pub const ROOT: Point = Point(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How deeply the loops that rules make can nest.
pub const LOOP_LEVELS: usize = 2;

/// Where a class is available. All nodes of a class have one scope, so any of them can serve any use of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub point: Point,
    /// By level, the trip count of the rule-made loop whose counter it depends on, or zero.
    pub counters: [u32; LOOP_LEVELS],
}

impl Scope {
    pub fn at(point: Point) -> Self {
        Self { point, counters: [0; LOOP_LEVELS] }
    }

    /// Where both are available. One of two operands always dominates the other, and dominators are made first.
    pub fn join(self, other: Scope) -> Scope {
        let counters = std::array::from_fn(|level| self.counters[level].max(other.counters[level]));
        Self { point: self.point.max(other.point), counters }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PointInfo {
    /// The highest dominator that cannot be reached without this point being reached too. What was defined here
    /// in the input is defined from there on.
    pub anchor: Point,
    /// The dominator since which global memory is unchanged. It names the version that a load here reads.
    pub memory: Point,
    /// The point before the innermost loop around it.
    pub before_loop: Option<Point>,
    /// The start of the innermost arm around it of a branch that a rule made, unless a loop lies between.
    pub arm: Option<Point>,
    /// How often it is reached in one run of the function.
    pub weight: f64,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: Point,
    /// A farther ancestor, spaced so that any one is reached in logarithmic time.
    jump: Point,
    depth: u32,
}

#[derive(Debug)]
pub struct Points {
    links: Vec<Link>,
    infos: Vec<PointInfo>,
}

impl Default for Points {
    fn default() -> Self {
        let root = Point::ROOT;
        Self {
            links: vec![Link { parent: root, jump: root, depth: 0 }],
            infos: vec![PointInfo { anchor: root, memory: root, before_loop: None, arm: None, weight: 1.0 }],
        }
    }
}

impl std::ops::Index<Point> for Points {
    type Output = PointInfo;

    fn index(&self, point: Point) -> &PointInfo {
        &self.infos[point.index()]
    }
}

impl Points {
    pub fn len(&self) -> usize {
        self.links.len()
    }

    fn link(&self, point: Point) -> Link {
        self.links[point.index()]
    }

    /// A point that `parent` immediately dominates. It is like its parent until `adjust` says otherwise.
    pub fn add(&mut self, parent: Point, adjust: impl FnOnce(Point, &mut PointInfo)) -> Point {
        let point = Point(self.len() as u32);
        let near = self.link(parent);
        let far = self.link(near.jump);
        let evenly_spaced = near.depth - far.depth == far.depth - self.link(far.jump).depth;
        self.links.push(Link { parent, jump: if evenly_spaced { far.jump } else { parent }, depth: near.depth + 1 });
        let mut info = self[parent];
        adjust(point, &mut info);
        self.infos.push(info);
        point
    }

    pub fn parent(&self, point: Point) -> Option<Point> {
        (point != Point::ROOT).then(|| self.link(point).parent)
    }

    /// The nearest of `point` and its dominators that passes `test`, which must pass all above that one too.
    fn nearest(&self, mut point: Point, test: impl Fn(Point) -> bool) -> Point {
        while point != Point::ROOT && !test(point) {
            let link = self.link(point);
            point = if test(link.jump) { link.parent } else { link.jump };
        }
        point
    }

    pub fn dominates(&self, above: Point, below: Point) -> bool {
        self.nearest(below, |point| point <= above) == above
    }

    pub fn common_dominator(&self, a: Point, b: Point) -> Point {
        self.nearest(a.max(b), |point| point <= a.min(b) && self.dominates(point, a.min(b)))
    }

    /// The last point on the way to `point` at which memory still has the version of `gate`, a dominator of it.
    pub fn last_with_memory_of(&self, gate: Point, point: Point) -> Point {
        self.nearest(point, |point| self[point].memory <= self[gate].memory)
    }
}
