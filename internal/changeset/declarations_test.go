package changeset

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/diff"
)

func TestDeclarationsInManyLanguages(t *testing.T) {
	for line, want := range map[string]string{
		"func (c *Cart) Total(tax int) int {":                   "Total",
		"export async function loadUser(id) {":                  "loadUser",
		"    def price_of(self, item):":                         "price_of",
		"    public async Task<List<Order>> FindOrders(int id)": "FindOrders",
		"pub(crate) fn parse_line(s: &str) {":                   "parse_line",
		"static const char *name_of(int id) {":                  "name_of",
		"CREATE OR ALTER PROCEDURE [dbo].[GetOrders]":           "GetOrders",
		"function Get-Widget {":                                 "Get-Widget",
		"export const taxRate = 20;":                            "taxRate",
		"MAX_ITEMS = 5":                                         "MAX_ITEMS",
		"public sealed class Basket : IBasket":                  "Basket",
		"  addItem(item: Item): void {":                         "addItem",
		"    public decimal Price { get; set; }":                "Price",
		"    Task Save(Order order);":                           "Save",
		"#define BUFFER_SIZE 10":                                "BUFFER_SIZE",
		"    const local = 1;":                                  "",
		"    return compute(a,":                                 "",
		"  if (ready) {":                                        "",
		"    await client.Save(order);":                         "",
		"// the function computes":                              "",
		"\ttotal = 3":                                           "",
	} {
		assert.Equal(t, want, declared(line), line)
	}
}

func TestAChangeInsideADeclarationAltersIt(t *testing.T) {
	before := []string{
		"class Cart {", "  int total(", "      int tax) {", "    return 1;", "  }",
		"  int count() {", "    return 2;", "  }", "}",
	}
	after := slices.Clone(before)
	after[2] = "      int tax, int fee) {"
	declarations, functions := altered("Cart.java", diff.Compare(before, after))
	want := Declaration{Name: "total", kind: aFunction, path: "Cart.java", owner: "Cart", rewritten: true}
	assert.Equal(t, []Declaration{want}, declarations)
	assert.Equal(t, []lineRange{{2, 5}}, functions)
}
