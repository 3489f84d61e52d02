package storetest

var chainCases = []contractCase{{"lists the nodes that have committed", listChains}}

func listChains(c *client) {
	first := c.lease.Node
	are(c, "chains before a commit", must(c.store.Chains(c.Context()))(c))
	c.commit()
	c.commit()
	c.acquire("~last")
	c.commit()
	c.acquire("silent")
	c.evenAfterRestart(func() { are(c, "chains", must(c.store.Chains(c.Context()))(c), first, "~last") })
}
