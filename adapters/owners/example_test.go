package owners_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
)

// The longest start of the suite's name wins. For other tests, the finder asks git and CODEOWNERS.
func ExampleFinder_Suggest() {
	finder := owners.New(owners.Options{
		Assigned: map[string]string{"shop": "@shop/all", "shop/cart": "@shop/cart-team"},
	})
	failure := evidence.Result{Test: evidence.Test{Suite: "shop/cart/tax", Name: "TestRate"}}
	suggestion, err := finder.Suggest(context.Background(), failure, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(suggestion.Owner, suggestion.Basis)
	// Output: @shop/cart-team assigned
}
