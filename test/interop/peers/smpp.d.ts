// The package ships no types. These cover what the peers use of it.
declare module "smpp" {
  import { Server } from "node:net";

  /** The user data. `udh` is the whole header when sending, and a list of its elements when receiving. */
  interface Outgoing {
    source_addr?: string;
    source_addr_ton?: number;
    destination_addr?: string;
    dest_addr_ton?: number;
    esm_class?: number;
    registered_delivery?: number;
    short_message?: string | { udh: Buffer; message: string };
    message_payload?: string;
    receipted_message_id?: string;
    message_state?: number;
  }

  interface PDU {
    command_status: number;
    message_id: string;
    source_addr: string;
    destination_addr: string;
    esm_class: number;
    short_message: { udh?: Buffer[]; message: string };
    receipted_message_id?: string;
    response(fields?: { message_id?: string; system_id?: string }): PDU;
  }

  interface Session {
    on(command: "bind_transceiver" | "submit_sm" | "deliver_sm" | "enquire_link" | "unbind", handle: (pdu: PDU) => void): void;
    send(pdu: PDU): void;
    bind_transceiver(login: { system_id: string; password: string }, answered: (pdu: PDU) => void): void;
    submit_sm(fields: Outgoing, answered: (pdu: PDU) => void): void;
    deliver_sm(fields: Outgoing, answered: (pdu: PDU) => void): void;
    unbind(answered: (pdu: PDU) => void): void;
    close(): void;
  }

  function connect(url: string, connected: () => void): Session;
  function createServer(connected: (session: Session) => void): Server;
}
