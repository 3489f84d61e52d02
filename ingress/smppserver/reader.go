package smppserver

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/cluster"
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
	errands    chan errand // nil until the first
	beforeBind int
	unhandled  []smpp.PDU // of the latest read, from the one in hand
}

func (r *reader) run() {
	defer close(r.hungUp)
	defer r.endErrands()
	err := r.read()
	if b := r.bind.Load(); b != nil {
		r.life.Log.Info().Str("account", string(b.Name)).AnErr("reason", err).Msg("client left")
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
		if b := r.bind.Load(); b != nil && slices.ContainsFunc(pdus, isTraffic) {
			b.presence.Touch()
		}
		for i, p := range pdus {
			r.unhandled = pdus[i:]
			if err := r.handle(p, now); err != nil {
				r.conn.Shutdown(err)
				return err
			}
		}
		r.unhandled = nil
		r.admit()
	}
}

func isTraffic(p smpp.PDU) bool {
	return p.Command != data.ENQUIRE_LINK && p.Command != data.ENQUIRE_LINK_RESP
}

// handle returns an error to end the link.
func (r *reader) handle(p smpp.PDU, now time.Time) error {
	if r.bind.Load() == nil {
		if r.beforeBind++; r.beforeBind > maxBeforeBind {
			return errNoBind
		}
	}
	switch {
	case p.Command == data.SUBMIT_SM || p.Command == data.DATA_SM:
		r.transmit(p, now, (*reader).submit)
	case p.Command == data.SUBMIT_MULTI:
		r.transmit(p, now, (*reader).submitMulti)
	case p.Command == data.QUERY_SM || p.Command == data.CANCEL_SM || p.Command == data.REPLACE_SM:
		r.transmit(p, now, (*reader).queueErrand)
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
	r.conn.Identify(r.Tracer, smpp.Party{Account: messages.AccountName(login.SystemID)}, r.unhandled...) // a refused bind is worth seeing too
	b, status := r.authorize(login)
	if status != data.ESME_ROK {
		r.conn.Respond(p.Header, status)
		return errRefused
	}
	b.command = p.Command
	r.life.SetState(supervision.Running)
	r.bind.Store(b)
	listener.LoggedIn(r.socket)
	r.conn.AcceptBind(p.Header, systemID, login.Version)
	if p.Command != data.BIND_TRANSMITTER {
		r.receipts.open(b.dialect, func() func() { return r.gateway.Attach(b.Name, r.receipts) })
	}
	r.life.Log.Info().Str("account", string(b.Name)).Stringer("as", p.Command).Msg("client bound")
	return nil
}

func (r *reader) authorize(login smpp.Bind) (*bind, smpp.Status) {
	peer := listener.AddrOf(r.socket.RemoteAddr())
	account, err := r.gateway.Accounts().Bind(login.SystemID, login.Password, peer)
	if err != nil {
		r.logRefusal(messages.AccountName(login.SystemID), peer, err)
		if errors.Is(err, accounts.ErrSlowed) {
			return nil, data.ESME_RTHROTTLED // many clients stop for good when told that the password is wrong
		}
		return nil, data.ESME_RINVPASWD
	}
	presence, seated := r.gateway.Connect(account.Name, cluster.SMPP, account.MaxBinds)
	if !seated {
		r.refusals.Warn().Str("account", string(account.Name)).Stringer("peer", peer).Msg("bind refused: the account has its max_binds")
		return nil, data.ESME_RBINDFAIL
	}
	b := newBind(account, login.Version)
	b.presence = presence
	return b, data.ESME_ROK
}

// logRefusal leaves out a system_id that names no account, since it may be a password in the wrong field.
func (r *reader) logRefusal(name messages.AccountName, peer netip.Addr, err error) {
	account, line := r.gateway.Accounts().Find(name), r.refusals.Warn().Stringer("peer", peer)
	if account != nil {
		line = line.Str("account", string(name))
	}
	switch {
	case account == nil:
		line.Msg("bind refused: no such account")
	case !account.Allows(peer):
		line.Msg("bind refused: the address is not in the account's allow_from")
	case errors.Is(err, accounts.ErrSlowed):
		line.Msg("bind refused: too many wrong passwords")
	default:
		line.Msg("bind refused: wrong password")
	}
}

// transmit carries out a command that only a transmitter or transceiver may give. Success is for the command to answer.
func (r *reader) transmit(p smpp.PDU, now time.Time, command func(*reader, *bind, smpp.PDU, messages.Instant) smpp.Status) {
	status := data.ESME_RINVBNDSTS
	if b := r.bind.Load(); b != nil && b.command != data.BIND_RECEIVER {
		status = command(r, b, p, messages.At(now))
	}
	if status != data.ESME_ROK {
		r.conn.Respond(p.Header, status)
	}
}

func (r *reader) logout(request smpp.Header) error {
	r.admit()
	ctx, cancel := context.WithTimeout(r.life, r.ResponseTimeout)
	defer cancel()
	r.settle(ctx)
	r.unseat() // before the answer, on which the client may bind again
	r.conn.Respond(request, data.ESME_ROK)
	return smpp.ErrUnbound
}
