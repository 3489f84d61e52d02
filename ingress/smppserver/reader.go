package smppserver

import (
	"context"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

const (
	systemID = "baton"

	// maxBeforeBind bounds the work that a stranger can ask for.
	maxBeforeBind = 16
)

// reader is the goroutine that reads a session's link.
type reader struct {
	*session
	life       *supervision.Context
	batch      batch
	beforeBind int
}

func (r *reader) run() {
	defer close(r.hungUp)
	err := r.read()
	if b := r.bind.Load(); b != nil {
		r.life.Log.Info().Str("account", string(b.account)).AnErr("reason", err).Msg("client left")
	} else {
		r.life.Log.Debug().AnErr("reason", err).Msg("connection closed without a bind")
	}
}

// read returns why the link ended.
func (r *reader) read() error {
	defer r.admit()
	for {
		pdus, err := r.conn.Read()
		if err != nil {
			return err
		}
		now := time.Now()
		r.heard.Store(int64(now.Sub(r.opened)))
		for _, p := range pdus {
			if err := r.handle(p, now); err != nil {
				r.conn.Shutdown(err)
				return err
			}
		}
		r.admit()
	}
}

// handle returns an error to end the link.
func (r *reader) handle(p smpp.PDU, now time.Time) error {
	if r.bind.Load() == nil {
		if r.beforeBind++; r.beforeBind > maxBeforeBind {
			return errNoBind
		}
	}
	switch {
	case p.Command == data.SUBMIT_SM:
		r.submit(p, messages.At(now))
	case p.Command == data.DELIVER_SM_RESP || p.Command == data.GENERIC_NACK:
		r.receipts.answered(p.Header, now)
	case p.IsBind():
		return r.login(p)
	case p.Command == data.UNBIND:
		return r.logout(p.Header)
	case p.Command == data.UNBIND_RESP && r.leaving.Load():
		return errLeaving
	default:
		r.conn.Handle(p.Header)
	}
	return nil
}

// login allows one try on a connection. It answers alike for an unknown name and a wrong password.
func (r *reader) login(p smpp.PDU) error {
	if r.bind.Load() != nil {
		r.conn.Respond(p.Header, data.ESME_RALYBND)
		return nil
	}
	login, err := smpp.ParseBind(p)
	if err != nil {
		r.conn.Respond(p.Header, smpp.StatusOf(err))
		return err
	}
	account, _ := r.gateway.Accounts().Bind(login.SystemID, login.Password, listener.AddrOf(r.socket.RemoteAddr()))
	if account == nil {
		r.logRefusal(messages.AccountName(login.SystemID))
		r.conn.Respond(p.Header, data.ESME_RINVPASWD)
		return errRefused
	}
	r.life.SetState(supervision.Running)
	r.bind.Store(&bind{account.Name, p.Command})
	r.conn.AcceptBind(p.Header, systemID, login.Version)
	if p.Command != data.BIND_TRANSMITTER {
		r.receipts.open(func() func() { return r.gateway.Attach(account.Name, r.receipts) })
	}
	r.life.Log.Info().Str("account", string(account.Name)).Stringer("as", p.Command).Msg("client bound")
	return nil
}

// logRefusal leaves out a system_id that names no account, since it may be a password in the wrong field.
func (r *reader) logRefusal(name messages.AccountName) {
	if r.gateway.Accounts().Find(name) == nil {
		r.life.Log.Warn().Msg("bind refused: no such account")
	} else {
		r.life.Log.Warn().Str("account", string(name)).Msg("bind refused: wrong password")
	}
}

func (r *reader) logout(request smpp.Header) error {
	r.admit()
	ctx, cancel := context.WithTimeout(r.life, r.ResponseTimeout)
	defer cancel()
	r.settle(ctx)
	r.conn.Respond(request, data.ESME_ROK)
	return smpp.ErrUnbound
}
