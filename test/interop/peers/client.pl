# Net::SMPP as a client. It sends a long text in parts joined by SAR. peer_test.go describes the job and the reports.
use strict;
use warnings;
use Encode qw(decode encode);
use IO::Select;
use JSON::PP;
use Net::SMPP;

my $job = decode_json($ARGV[0]);
my ($host, $port) = split /:/, $job->{address};
my ($smpp, $bound) = Net::SMPP->new_transceiver($host, port => $port, system_id => $job->{account}, password => $job->{password});
die "the bind failed\n" unless $bound && $bound->{status} == 0;
STDOUT->autoflush;

sub report { print encode_json({@_}), "\n" }

my ($reference, %recipient_of);
for my $message (@{ $job->{messages} }) {
    my ($coding, $charset, $room) = $message->{text} =~ /[^\x00-\x7F]/ ? (8, 'UTF-16BE', 60) : (0, 'gsm0338', 150);
    my @parts = $message->{text} =~ /.{1,$room}/gs;
    $reference++;
    for my $number (1 .. @parts) {
        my @sar = (sar_msg_ref_num => pack('n', $reference), sar_total_segments => pack('C', scalar @parts), sar_segment_seqnum => pack('C', $number));
        my $sequence = $smpp->submit_sm(
            async => 1, source_addr => $message->{from}, destination_addr => $message->{to}, dest_addr_ton => 1,
            registered_delivery => 1, data_coding => $coding, short_message => encode($charset, $parts[ $number - 1 ]),
            @parts > 1 ? @sar : (),
        );
        $recipient_of{$sequence} = $message->{to};
    }
}

my $inputs = IO::Select->new($smpp, \*STDIN);
until (grep { $_ != $smpp } $inputs->can_read) {
    my $pdu = $smpp->read_pdu or die "the link ended\n";
    die "status $pdu->{status}\n" if $pdu->{status};
    if ($pdu->{cmd} == Net::SMPP::CMD_submit_sm_resp) {
        report(kind => 'accepted', id => $pdu->{message_id}, number => $recipient_of{ $pdu->{seq} });
    }
    elsif ($pdu->{cmd} == Net::SMPP::CMD_deliver_sm) {
        $smpp->deliver_sm_resp(seq => $pdu->{seq}, message_id => '');
        report(
            kind => $pdu->{esm_class} & 0x04 ? 'receipt' : 'inbound', number => $pdu->{source_addr},
            id   => unpack('Z*', $pdu->{receipted_message_id} // ''),
            text => decode($pdu->{data_coding} == 8 ? 'UTF-16BE' : 'gsm0338', $pdu->{short_message}),
        );
    }
}
my $unbound = $smpp->unbind;
die "the unbind failed\n" unless $unbound && $unbound->{status} == 0;
