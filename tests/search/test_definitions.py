import subprocess
import sys

import pytest

from pensieve.search.definitions import find_definitions
from pensieve.sources.files.filetypes import file_type

# Each example also calls `used`, which must not be taken for a definition.
EXAMPLES = {
    "py": (
        "class Cart(Base):\n    async def total(self):\n        used(1)\nLIMIT = 3\n",
        "Cart total LIMIT",
    ),
    "js": (
        "export default class Cart {\n  async total(a, {b}) {\n    if (used(a)) {\n    }\n  }\n}\n"
        "const add = async (a) => used(a)\nfunction* walk() {}\n"
        "Cart.prototype.clear = function () {}\n"
        "used(function () {\n})\n",
        "Cart total add walk clear",
    ),
    "ts": (
        "export interface $Shape<T> {}\nexport type Id = string\nexport const enum Kind {}\n"
        "class A {\n  private area<T>(x: T): Promise<T> {\n    return used(x);\n  }\n}\n",
        "$Shape Id Kind A area",
    ),
    "go": (
        "func (s *Server) Serve() {\n\tused()\n}\nfunc Map[T any]() {}\ntype Server struct {}\n"
        "type (\n\tErrStorage struct{ Err error }\n)\n",
        "Serve Map Server ErrStorage",
    ),
    "rs": (
        "pub(crate) async fn run() { used() }\npub struct Pool;\ntrait Job {}\n"
        "macro_rules! ready {}\npub const fn zero() {}\nconst MAX: u8 = 1;\n",
        "run Pool Job ready zero MAX",
    ),
    "c": (
        "static int\nopen_file(const char *p,\n  int flags)\n{\n  if (used(p)) {\n"
        "    return used(p);\n"
        "  }\n  used(p);\n}\n#define MAX_LEN 3\ntypedef struct {\n int a;\n"
        "} point_t;\nstruct node {\n};\n"
        "char *dup_name(void) {\n}\n",
        "open_file MAX_LEN point_t node dup_name",
    ),
    "cpp": (
        "template <typename T> class API Buffer : public Base {\n};\nclass Forward;\n"
        "Status DB::Open(const Options& o) const noexcept {\n  std::used(o);\n}\n"
        "DB::DB(int a)\n    : used(a) {\n}\n",
        "Buffer Open DB",
    ),
    "m": ("@interface Cart : NSObject\n- (void)addItem:(id)item;\n", "Cart addItem"),
    "java": (
        "public final class Cart {\n"
        "  public static <T extends @Nullable Object> List<T> items(int a)\n"
        "      throws IOException {\n    return used(a);\n  }\n  void close();\n"
        "  Runnable r = new used() {\n  };\n}\nrecord Point(int x) {}\n",
        "Cart items close Point",
    ),
    "cs": (
        "internal sealed partial class Cart\n{\n"
        "  public async Task<int> Total(int a)\n  {\n    used(a);\n  }\n"
        "  public int Count { get; }\n  public int Twice(int a) => used(a);\n}\n",
        "Cart Total Count Twice",
    ),
    "kt": (
        "data class Cart(val a: Int)\nsuspend fun <T> List<T>.total() = used()\nobject Shop\n",
        "Cart total Shop",
    ),
    "scala": (
        "case class Cart(a: Int)\ntrait Shop {\n  override def total = used()\n}\n",
        "Cart Shop total",
    ),
    "swift": (
        "public struct Cart {\n  mutating func add() { used() }\n  class func make() {}\n}\n",
        "Cart add make",
    ),
    "dart": ("class Cart {\n  Future<int> total() async {\n    used();\n  }\n}\n", "Cart total"),
    "groovy": ("class Cart {\n  def total(a) {\n    used(a)\n  }\n}\n", "Cart total"),
    "sol": ("contract Vault {\n  function withdraw() public { used(); }\n}\n", "Vault withdraw"),
    "rb": (
        "module Shop\n  class A::Cart < Base\n    def self.empty?\n      used\n",
        "Shop Cart empty",
    ),
    "php": (
        "<?php\nfinal class Cart {\n  public static function total() { used(); }\n}\n",
        "Cart total",
    ),
    "sh": ("deploy_app() {\n  used\n}\nfunction clean-up {\n}\n", "deploy_app clean-up"),
    "ps1": ("Function Get-Cart {\n  used\n}\n", "Get-Cart"),
    "lua": (
        "local function add() used() end\nfunction M.total() end\nM.clear = function() end\n",
        "add total clear",
    ),
    "pm": ("package Shop::Cart;\nsub total { used() }\n", "Cart total"),
    "r": ("cart.total <- function(x) used(x)\n", "cart.total"),
    "ex": ("defmodule Shop.Cart do\n  defp total(a), do: used(a)\nend\n", "Cart total"),
    "erl": ("-module(cart).\ntotal(A) ->\n    used(A).\n", "cart total"),
    "hs": ("data Cart = Cart\ntotal :: Cart -> Int\ntotal = used\n", "Cart total"),
    "ml": ("type cart = int\nlet rec total c = used c\n", "cart total"),
    "fs": ("let inline total c = used c\n", "total"),
    "elm": ("total : Cart -> Int\n", "total"),
    "clj": ("(defn- cart-total [c]\n  (used c))\n", "cart-total"),
    "jl": ("struct Cart end\nfunction total(c)\n  used(c)\nend\n", "Cart total"),
    "zig": ("pub const Cart = struct {\n  pub fn total() void { used(); }\n};\n", "Cart total"),
    "sql": ("CREATE TABLE IF NOT EXISTS shop.carts (id int);\nselect used();\n", "carts"),
    "tf": ('resource "aws_s3_bucket" "logs" {}\nvariable "region" {}\n', "logs region"),
    "proto": (
        "message Cart {}\nservice Shop {\n  rpc Total(Cart) returns (used);\n}\n",
        "Cart Shop Total",
    ),
    "graphql": ("type Cart {\n}\nquery GetCart {\n used }\n", "Cart GetCart"),
    "vue": ("<script>\nfunction total() { used() }\n</script>\n", "total"),
    "mk": ("build-all: used\n\tused\nX := 1\n", "build-all"),
    "md": ("# Setup\ntext\n", "Setup"),
}


@pytest.mark.parametrize("extension", EXAMPLES)
def test_definitions(extension):
    text, expected = EXAMPLES[extension]
    found = find_definitions(text, file_type(f"a.{extension}").language)
    assert [each.name for each in found] == expected.split()


@pytest.mark.slow
def test_no_text_makes_the_patterns_run_away():
    """Each input is big enough that quadratic work would take hours."""
    script = r"""
from pensieve.search.definitions import _RULES, find_definitions
from pensieve.search.messages import fit, literal_pairs
units = ["a ", "a(", "\na(", "(", "<", "a<a ", " ", "\n", "a.", "a::", '"', '\\"', "'a", "static ",
         "\na() ", "\na() :", "{", "let rec ", "\nf(a,{", "%", "${", "'a'+"]
for unit in units:
    text = unit * (300_000 // len(unit))
    for language in {id(rules): name for name, rules in _RULES.items()}.values():
        find_definitions(text, language)
    literal_pairs(text[:3000]), fit("a a", " a a ", text[:3000])
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=240).returncode == 0
