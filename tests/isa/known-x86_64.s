// Each instruction is followed by its whole record, in the words of dump_insns.c. `here` is its address.

// The stack
push %rbp       // op=store width=8 src=rbp access=write size=8 base=rsp offset=-8 writeback=rsp imm=-8 reads=rbp,rsp writes=rsp
push $3         // width=8 access=write size=8 base=rsp offset=-8 writeback=rsp imm=-8 reads=rsp writes=rsp
push -8(%r10)   // width=8 access=write size=8 base=rsp offset=-8 writeback=rsp imm=-8 reads=r10,rsp writes=rsp
pushw %ax       // op=store width=2 src=rax access=write size=2 base=rsp offset=-2 writeback=rsp imm=-2 reads=rax,rsp writes=rsp
pushfq          // width=8 is=reads-flags access=write size=8 base=rsp offset=-8 writeback=rsp imm=-8 reads=rsp writes=rsp
pop %r15        // op=load width=8 dst=r15 access=read size=8 base=rsp writeback=rsp imm=8 reads=rsp writes=r15,rsp
pop %rsp        // op=load width=8 dst=rsp access=read,step-unknown size=8 base=rsp writeback=rsp reads=rsp writes=rsp
popfq           // width=8 is=writes-flags access=read size=8 base=rsp writeback=rsp imm=8 reads=rsp writes=rsp
leave           // op=load width=8 dst=rbp access=read size=8 base=rbp writeback=rsp imm=8 reads=rbp writes=rbp,rsp
enter $32, $0   // width=8 access=write size=8 base=rsp offset=-8 writeback=rsp imm=-40 reads=rbp,rsp writes=rbp,rsp
sub $4096, %rsp // op=sub width=8 dst=rsp src=rsp imm=4096 is=writes-flags reads=rsp writes=rsp
add $-128, %rsp // op=add width=8 dst=rsp src=rsp imm=-128 is=writes-flags reads=rsp writes=rsp
and $-32, %rsp  // op=and width=8 dst=rsp src=rsp imm=-32 is=writes-flags reads=rsp writes=rsp
orq $0, (%rsp)  // op=or width=8 dst=memory src=memory is=writes-flags access=read,write size=8 base=rsp reads=rsp

// Moves
mov %rsp, %rbp            // op=copy width=8 dst=rbp src=rsp reads=rsp writes=rbp
mov %esi, %edi            // op=copy width=4 dst=rdi src=rsi reads=rsi writes=rdi
mov %sil, %al             // reads=rsi,rax writes=rax
mov $-1, %eax             // op=constant width=4 dst=rax imm=0xffffffff writes=rax
mov $-1, %rax             // op=constant width=8 dst=rax imm=-1 writes=rax
xor %r8d, %r8d            // op=constant width=4 dst=r8 is=writes-flags writes=r8
movzbl %al, %ecx          // op=copy width=4 dst=rcx src=rax extend=u8 reads=rax writes=rcx
movzbl %ah, %ecx          // reads=rax writes=rcx
movslq %edi, %rax         // op=copy width=8 dst=rax src=rdi extend=s32 reads=rdi writes=rax
cltq                      // op=copy width=8 dst=rax src=rax extend=s32 reads=rax writes=rax
cqto                      // reads=rax writes=rdx
xchg %rax, %rbx           // reads=rax,rbx writes=rax,rbx
cmovbe %rsi, %rdi         // op=select width=8 dst=rdi src=rsi src2=rdi cond=ls is=reads-flags reads=rsi,rdi writes=rdi
sete %al                  // is=reads-flags reads=rax writes=rax
movq %xmm0, %rax          // writes=rax
lea 16(%rip), %rax        // op=address width=8 dst=rax imm=here+23 is=pc-relative writes=rax
lea 15(%rdi,%rsi,4), %eax // op=add width=4 dst=rax src=rdi src2=rsi shift=2 imm=15 reads=rdi,rsi writes=rax
lea (,%rsi,8), %rax       // op=add width=8 dst=rax src2=rsi shift=3 reads=rsi writes=rax

// Memory
movslq (%rdx,%rax,4), %rax              // op=load width=4 extend=s32 dst=rax access=read size=4 base=rdx index=rax index-shift=2 reads=rax,rdx writes=rax
movsbl 1(%rdi), %eax                    // op=load width=1 extend=s8-to-32 dst=rax access=read size=1 base=rdi offset=1 reads=rdi writes=rax
movzwl (%rdi), %eax                     // op=load width=2 extend=u16 dst=rax access=read size=2 base=rdi reads=rdi writes=rax
mov (%rdi), %al                         // access=read size=1 base=rdi reads=rdi,rax writes=rax
mov 16(%rip), %rax                      // op=load width=8 dst=rax is=pc-relative access=read size=8 offset=here+23 writes=rax
mov %dil, -1(%rbp)                      // op=store width=1 src=rdi access=write size=1 base=rbp offset=-1 reads=rdi,rbp
movq $5, (%rsp)                         // op=store width=8 imm=5 access=write size=8 base=rsp reads=rsp
mov %fs:40, %rax                        // op=load width=8 dst=rax access=read size=8 base=fs offset=40 writes=rax
sub %fs:40, %rdx                        // op=sub width=8 dst=rdx src=rdx src2=memory is=writes-flags access=read size=8 base=fs offset=40 reads=rdx writes=rdx
mov %fs:(%rax), %rcx                    // op=load width=8 dst=rcx access=read size=8 base=fs index=rax reads=rax writes=rcx
mov %gs:40, %rax                        // op=load width=8 dst=rax access=read,scattered size=8 offset=40 writes=rax
vmovdqa %ymm0, 32(%rsp)                 // access=write size=32 base=rsp offset=32 reads=rsp
vmovdqu64 %zmm0, 64(%rsp)               // access=write size=64 base=rsp offset=64 reads=rsp
vmovdqu8 %zmm0, (%rdi){%k1}             // access=write,may-skip size=64 base=rdi reads=rdi
vmaskmovps %ymm0, %ymm1, (%rdi)         // access=write,may-skip size=32 base=rdi reads=rdi
vpgatherdd %ymm0, (%rdi,%ymm1,4), %ymm2 // access=read,may-skip,scattered size=4 base=rdi index-shift=2 reads=rdi
lock cmpxchg %rcx, (%rdi)               // is=writes-flags access=read,write size=8 base=rdi reads=rax,rcx,rdi writes=rax
xchg %eax, (%rdi)                       // access=read,write size=4 base=rdi reads=rax,rdi writes=rax
rep stosq                               // access=write,may-skip base=rdi reads=rax,rcx,rdi writes=rcx,rdi
movsb                                   // access=read,write size=1 base=rdi reads=rsi,rdi writes=rsi,rdi
scasb                                   // is=writes-flags access=read size=1 base=rdi reads=rax,rdi writes=rdi
xsavec 64(%rsp)                         // access=write base=rsp offset=64 reads=rax,rdx,rsp
prefetcht0 (%rdi)                       // reads=rdi

// Arithmetic
cmp $0x80, %al       // op=sub width=1 src=rax imm=0x80 is=writes-flags reads=rax
cmp %rsi, %rdi       // op=sub width=8 src=rdi src2=rsi is=writes-flags reads=rsi,rdi
cmpl $9, 4(%rdi)     // op=sub width=4 src=memory imm=9 is=writes-flags access=read size=4 base=rdi offset=4 reads=rdi
test %eax, %eax      // op=and width=4 src=rax src2=rax is=writes-flags reads=rax
and $-16, %eax       // op=and width=4 dst=rax src=rax imm=0xfffffff0 is=writes-flags reads=rax writes=rax
dec %ecx             // op=add width=4 dst=rcx src=rcx imm=-1 is=writes-flags reads=rcx writes=rcx
neg %rax             // op=sub width=8 dst=rax src2=rax is=writes-flags reads=rax writes=rax
shl $4, %rax         // op=copy width=8 dst=rax src=rax shift=4 is=writes-flags reads=rax writes=rax
shr %eax             // op=shift-right width=4 dst=rax src=rax shift=1 imm=0x7fffffff is=writes-flags reads=rax writes=rax
shl %cl, %rax        // is=writes-flags reads=rax,rcx writes=rax
imul $24, %rsi, %rax // op=multiply width=8 dst=rax src=rsi imm=24 is=writes-flags reads=rsi writes=rax
div %rcx             // op=divide width=8 dst=rax dst2=rdx src=rax src2=rcx is=writes-flags reads=rax,rcx,rdx writes=rax,rdx

// Newer than Zydis 4.0
{vex} vpmadd52huq 32(%rsi), %ymm1, %ymm5 // access=read size=32 base=rsi offset=32 reads=rsi
vpdpbssd (%r8), %xmm1, %xmm2             // access=read size=16 base=r8 reads=r8
vpdpwuud (%r8), %ymm1, %ymm2             // access=read size=32 base=r8 reads=r8
{vex} vcvtneps2bf16y (%rdi), %xmm1       // access=read size=32 base=rdi reads=rdi
vcvtneeph2ps (%rdi), %ymm1               // access=read size=32 base=rdi reads=rdi
vbcstnebf162ps (%rdi), %ymm1             // access=read size=2 base=rdi reads=rdi
vsha512msg1 %xmm1, %ymm2                 //
vsm4rnds4 (%rdi), %ymm1, %ymm2           // access=read size=32 base=rdi reads=rdi
vsm3rnds2 $1, 16(%rip), %xmm1, %xmm2     // is=pc-relative access=read size=16 offset=here+26

// Control
nopw %cs:0(%rax,%rax) // op=nop
xchg %ax, %ax         // op=nop
endbr64               // op=pad pad=call,jump
jmp .-2               // flow=jump imm=here-2 is=pc-relative
ja .+300              // flow=branch cond=hi imm=here+300 is=pc-relative,reads-flags
js .+4                // flow=branch imm=here+4 is=pc-relative,reads-flags
jrcxz .+4             // flow=branch cond=eq width=8 src=rcx imm=here+4 is=pc-relative reads=rcx
loop .-4              // flow=branch imm=here-4 is=pc-relative reads=rcx writes=rcx
xbegin .+8            // flow=branch imm=here+8 is=pc-relative reads=rax writes=rax
call .+9              // flow=call imm=here+9 is=pc-relative
call *%rax            // flow=indirect-call target=rax needs=call reads=rax
call *16(%rip)        // flow=indirect-call target=memory needs=call is=pc-relative access=read size=8 offset=here+22
jmp *0x4000(,%rax,8)  // flow=indirect-jump target=memory needs=jump access=read size=8 index=rax index-shift=3 offset=0x4000 reads=rax
notrack jmp *%rax     // flow=indirect-jump target=rax is=untracked reads=rax
ret                   // flow=return
ret $8                // flow=return imm=8
lretq                 // flow=trap
ud2                   // flow=trap
int3                  // flow=trap imm=3
hlt                   // flow=trap
syscall               // op=system-call is=writes-flags reads=rax,rdi,rsi,rdx,r10,r8,r9 writes=rax,rcx,r11
cpuid                 // reads=rax,rcx writes=rax,rbx,rcx,rdx
.byte 0x06            // flow=unknown
