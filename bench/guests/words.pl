# Counts the words of a file, and prints the commonest that match a pattern.
my %count;
local $/ = ' ';
while (my $word = <>) {
    chomp $word;
    $count{ucfirst $word} += 1.5 if $word =~ /[aeiou][^aeiou]/;
}
print "$_ $count{$_}\n" for (sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count)[0 .. 9];
