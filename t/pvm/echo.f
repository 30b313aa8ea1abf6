c     Sends to itself from two places. The test finds the lines by the
c     names of the routines.
      program echo
      include 'fpvm3.h'
      integer me, info, i, small(2)
      double precision large(10)
      data small /2*0/, large /10*0d0/
      call pvmfmytid(me)
      do 10 i = 1, 3
         call pvmfinitsend(PVMDEFAULT, info)
         call pvmfpack(INTEGER4, small, 2, 1, info)
         call pvmfpack(REAL8, large, 10, 1, info)
         call pvmfsend(me, 1, info)
         call pvmfrecv(-1, -1, info)
         call pvmfunpack(INTEGER4, small, 2, 1, info)
         call pvmfunpack(REAL8, large, 10, 1, info)
   10 continue
      call pvmfsend(me, 2, info)
      call pvmfrecv(me, 2, info)
      call pvmfjoingroup('alone', i)
      call pvmfbarrier('alone', 1, info)
      call pvmfexit(info)
      end
