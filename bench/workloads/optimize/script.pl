# Work for an interpreter: text, hashes, calls and errors.
my ($state, $rounds) = @ARGV;
my %counts;

sub random { $state = ($state * 1103515245 + 12345) % 2**31; return ($state >> 8) % $_[0] }
sub depth { my $value = shift; return $value < 2 ? 1 : depth($value - 1) + depth($value - 2) }

for (1 .. $rounds) {
    my $text = join ' ', sort map { sprintf 'w%x', random(500) } 1 .. 100;
    my $total = 0;
    $counts{$1} += depth(random(5)) while $text =~ /(w[0-9a-f]+)/g;
    $total += $_ for values %counts;
    print eval { int($total / random(5)) } // 'no result', "\n";
}
# What a training run with an odd seed never does.
print unpack('H*', pack('N', 7**9)), ucfirst(reverse 'lrep'), "\n" if $ARGV[0] % 2 == 0;
