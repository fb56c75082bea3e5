# Nothing gives the size of this code, and the data points at its second half.
# note: ibt/absent
# unchecked: address is taken, but no function starts there
	.text
	.globl choose
	.type choose, @function
choose:
	test %edi, %edi
	jne 1f
	ret
1:	inc %eax
	ret

	.data
	.quad 1b
