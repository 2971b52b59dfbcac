// What <map>, <list> and <unordered_map> leave to the library.
#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <unordered_map>

namespace {
// A red-black tree. The header's parent is the root, and its children are the first and last nodes.
using Node = std::_Rb_tree_node_base;
const auto red = std::_S_red, black = std::_S_black;

Node *&child(Node *node, bool right) { return right ? node->_M_right : node->_M_left; }
bool is_red(const Node *node) { return node && node->_M_color == red; }

Node *outermost(Node *node, bool right) {
    while (child(node, right)) node = child(node, right);
    return node;
}

bool is_header(const Node *node) { return is_red(node) && node->_M_parent->_M_parent == node; }

Node *neighbour(Node *node, bool right) {
    if (is_header(node)) return node->_M_right;
    if (child(node, right)) return outermost(child(node, right), !right);
    while (!is_header(node->_M_parent) && node == child(node->_M_parent, right))
        node = node->_M_parent;
    return node->_M_parent;
}

void transplant(Node *old, Node *with, Node &header) {
    Node *parent = old->_M_parent;
    (parent == &header ? header._M_parent : child(parent, parent->_M_right == old)) = with;
    if (with) with->_M_parent = parent;
}

void attach(Node *parent, bool right, Node *node) {
    child(parent, right) = node;
    if (node) node->_M_parent = parent;
}

// The node goes down to that side.
void turn(Node *node, bool right, Node &header) {
    Node *rising = child(node, !right);
    attach(node, !right, child(rising, right));
    transplant(node, rising, header);
    attach(rising, right, node);
}

// The paths through one side of the parent have lost a black node.
void restore_height(Node *node, Node *parent, Node &header) {
    while (parent != &header && !is_red(node)) {
        bool right = parent->_M_left != node;
        if (is_red(child(parent, !right))) {
            std::swap(parent->_M_color, child(parent, !right)->_M_color);
            turn(parent, right, header);
        }
        Node *sibling = child(parent, !right);
        if (!is_red(sibling->_M_left) && !is_red(sibling->_M_right)) {
            sibling->_M_color = red;
            node = parent;
            parent = parent->_M_parent;
            continue;
        }
        if (!is_red(child(sibling, !right))) {
            turn(sibling, !right, header);
            sibling = sibling->_M_parent;
        }
        sibling->_M_color = parent->_M_color;
        parent->_M_color = child(sibling, !right)->_M_color = black;
        turn(parent, right, header);
        return;
    }
    if (node) node->_M_color = black;
}

using Link = std::__detail::_List_node_base;

void join(Link *first, Link *second) {
    first->_M_next = second;
    second->_M_prev = first;
}

// These and the hash function are libstdc++'s, so that a table is walked in the native order.
const std::size_t bucket_counts[] = {
    2,         3,         5,         7,         11,        13,        17,        19,
    23,        29,        31,        37,        41,        43,        47,        53,
    59,        61,        67,        71,        73,        79,        83,        89,
    97,        103,       109,       113,       127,       137,       139,       149,
    157,       167,       179,       193,       199,       211,       227,       241,
    257,       277,       293,       313,       337,       359,       383,       409,
    439,       467,       503,       541,       577,       619,       661,       709,
    761,       823,       887,       953,       1031,      1109,      1193,      1289,
    1381,      1493,      1613,      1741,      1879,      2029,      2179,      2357,
    2549,      2753,      2971,      3209,      3469,      3739,      4027,      4349,
    4703,      5087,      5503,      5953,      6427,      6949,      7517,      8123,
    8783,      9497,      10273,     11113,     12011,     12983,     14033,     15173,
    16411,     17749,     19183,     20753,     22447,     24281,     26267,     28411,
    30727,     33223,     35933,     38873,     42043,     45481,     49201,     53201,
    57557,     62233,     67307,     72817,     78779,     85229,     92203,     99733,
    107897,    116731,    126271,    136607,    147793,    159871,    172933,    187091,
    202409,    218971,    236897,    256279,    277261,    299951,    324503,    351061,
    379787,    410857,    444487,    480881,    520241,    562841,    608903,    658753,
    712697,    771049,    834181,    902483,    976369,    1056323,   1142821,   1236397,
    1337629,   1447153,   1565659,   1693859,   1832561,   1982627,   2144977,   2320627,
    2510653,   2716249,   2938679,   3179303,   3439651,   3721303,   4026031,   4355707,
    4712381,   5098259,   5515729,   5967347,   6456007,   6984629,   7556579,   8175383,
    8844859,   9569143,   10352717,  11200489,  12117689,  13109983,  14183539,  15345007,
    16601593,  17961079,  19431899,  21023161,  22744717,  24607243,  26622317,  28802401,
    31160981,  33712729,  36473443,  39460231,  42691603,  46187573,  49969847,  54061849,
    58488943,  63278561,  68460391,  74066549,  80131819,  86693767,  93793069,  101473717,
    109783337, 118773397, 128499677, 139022417, 150406843, 162723577, 176048909, 190465427,
    206062531, 222936881, 241193053, 260944219};
} // namespace

namespace std {
Node *_Rb_tree_increment(Node *node) noexcept { return neighbour(node, true); }
Node *_Rb_tree_decrement(Node *node) noexcept { return neighbour(node, false); }
const Node *_Rb_tree_increment(const Node *node) noexcept {
    return neighbour(const_cast<Node *>(node), true);
}
const Node *_Rb_tree_decrement(const Node *node) noexcept {
    return neighbour(const_cast<Node *>(node), false);
}

void _Rb_tree_insert_and_rebalance(bool left, Node *node, Node *parent, Node &header) noexcept {
    *node = {red, parent, nullptr, nullptr};
    if (parent == &header) {
        header._M_parent = header._M_left = header._M_right = node;
    } else {
        child(parent, !left) = node;
        if (child(&header, !left) == parent) child(&header, !left) = node;
    }
    while ((parent = node->_M_parent) != &header && is_red(parent)) {
        Node *grandparent = parent->_M_parent;
        bool right = grandparent->_M_right == parent;
        grandparent->_M_color = red;
        if (Node *uncle = child(grandparent, !right); is_red(uncle)) {
            parent->_M_color = uncle->_M_color = black;
            node = grandparent;
            continue;
        }
        if (node == child(parent, !right)) turn(parent, right, header);
        child(grandparent, right)->_M_color = black;
        turn(grandparent, !right, header);
        break;
    }
    header._M_parent->_M_color = black;
}

Node *_Rb_tree_rebalance_for_erase(Node *const node, Node &header) noexcept {
    for (bool right : {false, true})
        if (child(&header, right) == node) child(&header, right) = neighbour(node, !right);
    Node *leaving = node->_M_left && node->_M_right ? outermost(node->_M_right, false) : node;
    Node *heir = leaving->_M_left ? leaving->_M_left : leaving->_M_right;
    Node *parent = leaving->_M_parent;
    bool was_black = !is_red(leaving);
    transplant(leaving, heir, header);
    if (leaving != node) { // the successor takes the node's place
        transplant(node, leaving, header);
        for (bool right : {false, true}) attach(leaving, right, child(node, right));
        leaving->_M_color = node->_M_color;
        if (parent == node) parent = leaving;
    }
    if (was_black) restore_height(heir, parent, header);
    return node;
}

void Link::_M_hook(Link *const before) noexcept {
    join(before->_M_prev, this);
    join(this, before);
}

void Link::_M_unhook() noexcept { join(_M_prev, _M_next); }

void Link::_M_transfer(Link *const first, Link *const end) noexcept {
    if (this == end) return;
    Link *last = end->_M_prev;
    join(first->_M_prev, end);
    join(_M_prev, first);
    join(last, this);
}

void Link::_M_reverse() noexcept {
    Link *link = this;
    do std::swap(link->_M_next, link->_M_prev);
    while ((link = link->_M_prev) != this);
}

void Link::swap(Link &one, Link &other) noexcept {
    Link place;
    place._M_hook(&one);
    one._M_unhook();
    one._M_hook(&other);
    other._M_unhook();
    other._M_hook(&place);
    place._M_unhook();
}

size_t __detail::_Prime_rehash_policy::_M_next_bkt(size_t least) const {
    if (!least) return 1;
    const size_t *found = lower_bound(begin(bucket_counts), end(bucket_counts), least);
    size_t count = found == end(bucket_counts) ? least | 1 : *found;
    _M_next_resize = count * double(_M_max_load_factor);
    return count;
}

pair<bool, size_t> __detail::_Prime_rehash_policy::_M_need_rehash(size_t buckets, size_t items,
                                                                  size_t more) const {
    if (items + more <= _M_next_resize) return {false, 0};
    double least = max<size_t>(items + more, _M_next_resize ? 0 : 11) / double(_M_max_load_factor);
    if (least >= buckets) return {true, _M_next_bkt(max<size_t>(least + 1, 2 * buckets))};
    _M_next_resize = buckets * double(_M_max_load_factor);
    return {false, 0};
}

// MurmurHash64A.
size_t _Hash_bytes(const void *start, size_t length, size_t seed) {
    const unsigned long long factor = 0xc6a4a7935bd1e995;
    auto mixed = [](unsigned long long x) { return x ^ x >> 47; };
    unsigned long long hash = seed ^ length * factor;
    for (size_t at = 0; at < length; at += 8) {
        unsigned long long word = 0;
        memcpy(&word, static_cast<const char *>(start) + at, min<size_t>(length - at, 8));
        hash = (hash ^ (length - at < 8 ? word : mixed(word * factor) * factor)) * factor;
    }
    return mixed(mixed(hash) * factor);
}
} // namespace std
