// Package storetest checks a back end against the contract in package persistence.
// It asks for nothing that the contract does not promise.
package storetest

import (
	"testing"

	"github.com/baton/baton/persistence"
)

// Backend is a kind of store.
type Backend struct {
	// New sets a place aside for one empty store, until t ends.
	New func(t *testing.T) Opener

	// Durable says that an Opener, called again after Close, finds all that was committed.
	Durable bool
}

// Opener opens the store in one place, and makes it if it is not there yet. The suite closes it.
type Opener func() (persistence.Store, error)

type contractCase struct {
	name string
	run  func(*client)
}

// Run checks each promise on a new store, and then compares the back end with a model on seeded histories.
func Run(t *testing.T, backend Backend) {
	for _, group := range [][]contractCase{commitCases, preconditionCases, readCases, eventCases, trimCases, chainCases, rowCases, rewriteCases} {
		for _, cc := range group {
			t.Run(cc.name, func(t *testing.T) {
				c := newClient(t, backend.New(t), backend.Durable)
				defer c.close()
				cc.run(c)
			})
		}
	}
	t.Run("behaves as the model does", func(t *testing.T) { checkModel(t, backend) })
}
