;;; AES-128 and CRC-32, which are mostly lookups in tables.

(defconstant +sbox+
  #(#x63 #x7c #x77 #x7b #xf2 #x6b #x6f #xc5 #x30 #x01 #x67 #x2b #xfe #xd7 #xab #x76
    #xca #x82 #xc9 #x7d #xfa #x59 #x47 #xf0 #xad #xd4 #xa2 #xaf #x9c #xa4 #x72 #xc0
    #xb7 #xfd #x93 #x26 #x36 #x3f #xf7 #xcc #x34 #xa5 #xe5 #xf1 #x71 #xd8 #x31 #x15
    #x04 #xc7 #x23 #xc3 #x18 #x96 #x05 #x9a #x07 #x12 #x80 #xe2 #xeb #x27 #xb2 #x75
    #x09 #x83 #x2c #x1a #x1b #x6e #x5a #xa0 #x52 #x3b #xd6 #xb3 #x29 #xe3 #x2f #x84
    #x53 #xd1 #x00 #xed #x20 #xfc #xb1 #x5b #x6a #xcb #xbe #x39 #x4a #x4c #x58 #xcf
    #xd0 #xef #xaa #xfb #x43 #x4d #x33 #x85 #x45 #xf9 #x02 #x7f #x50 #x3c #x9f #xa8
    #x51 #xa3 #x40 #x8f #x92 #x9d #x38 #xf5 #xbc #xb6 #xda #x21 #x10 #xff #xf3 #xd2
    #xcd #x0c #x13 #xec #x5f #x97 #x44 #x17 #xc4 #xa7 #x7e #x3d #x64 #x5d #x19 #x73
    #x60 #x81 #x4f #xdc #x22 #x2a #x90 #x88 #x46 #xee #xb8 #x14 #xde #x5e #x0b #xdb
    #xe0 #x32 #x3a #x0a #x49 #x06 #x24 #x5c #xc2 #xd3 #xac #x62 #x91 #x95 #xe4 #x79
    #xe7 #xc8 #x37 #x6d #x8d #xd5 #x4e #xa9 #x6c #x56 #xf4 #xea #x65 #x7a #xae #x08
    #xba #x78 #x25 #x2e #x1c #xa6 #xb4 #xc6 #xe8 #xdd #x74 #x1f #x4b #xbd #x8b #x8a
    #x70 #x3e #xb5 #x66 #x48 #x03 #xf6 #x0e #x61 #x35 #x57 #xb9 #x86 #xc1 #x1d #x9e
    #xe1 #xf8 #x98 #x11 #x69 #xd9 #x8e #x94 #x9b #x1e #x87 #xe9 #xce #x55 #x28 #xdf
    #x8c #xa1 #x89 #x0d #xbf #xe6 #x42 #x68 #x41 #x99 #x2d #x0f #xb0 #x54 #xbb #x16))

(defconstant +round-constants+ #(#x01 #x02 #x04 #x08 #x10 #x20 #x40 #x80 #x1b #x36))

(defun substitute-bytes (a b c d)
  "A column whose rows are from four words in turn, each put through the S-box."
  (logior (ash (aref +sbox+ (ldb (byte 8 24) a)) 24)
          (ash (aref +sbox+ (ldb (byte 8 16) b)) 16)
          (ash (aref +sbox+ (ldb (byte 8 8) c)) 8)
          (the :uint (aref +sbox+ (ldb (byte 8 0) d)))))

(defun substitute-and-shift (state)
  (uvec4 (substitute-bytes (x state) (y state) (z state) (w state))
         (substitute-bytes (y state) (z state) (w state) (x state))
         (substitute-bytes (z state) (w state) (x state) (y state))
         (substitute-bytes (w state) (x state) (y state) (z state))))

(defun double-bytes (words)
  "Each byte times 2, in the cipher's field."
  (logxor (ash (logand words #x7f7f7f7f) 1)
          (* #x1b (logand (ash words -7) #x01010101))))

(defun mix-columns (state)
  (let ((next (rotate-left state 8)))
    (logxor (double-bytes (logxor state next)) next (rotate-left state 16) (rotate-left state 24))))

(defun next-key (key round-constant)
  (let* ((turned (rotate-left (w key) 8))
         (a (logxor (x key) (substitute-bytes turned turned turned turned) (ash round-constant 24)))
         (b (logxor (y key) a))
         (c (logxor (z key) b)))
    (uvec4 a b c (logxor (w key) c))))

(defmacro all-rounds (state key)
  "The ten rounds, written out: 200 lookups in the S-box."
  `(progn
     ,@(loop for round below 10
             collect `(setf ,key (next-key ,key (aref +round-constants+ ,round))
                            ,state (substitute-and-shift ,state)
                            ,state (logxor ,key ,(if (< round 9) `(mix-columns ,state) state))))))

(define-shader encrypt (:compute :workgroup-size (16))
    (&uniform (key :uvec4)
              (blocks (:array :uvec4) :storage :read-write))
  "Encrypts each block. A block or a key is four words, each with its first byte highest."
  (let* ((i (x (global-invocation-id)))
         (round-key key)
         (state (logxor (aref blocks i) key)))
    (all-rounds state round-key)
    (setf (aref blocks i) state)))

(defmacro remainders (polynomial)
  "What each byte leaves when it is divided by POLYNOMIAL, lowest bit first."
  (coerce (loop for byte below 256
                collect (let ((left byte))
                          (dotimes (bit 8 left)
                            (setf left (logxor (ash left -1) (if (oddp left) polynomial 0))))))
          'vector))

(defconstant +remainders+ (remainders #xedb88320))

(define-shader checksum (:compute :workgroup-size (16))
    (&uniform (bytes (:array :uint) :storage :read)
              (sums (:array :uint) :storage :read-write))
  "Gives invocation I the CRC-32 of the first I bytes."
  (let ((i (x (global-invocation-id)))
        (sum #xffffffff))
    (dotimes (at i)
      (setf sum (logxor (aref +remainders+ (logand (logxor sum (aref bytes at)) #xff))
                        (ash sum -8))))
    (setf (aref sums i) (lognot sum))))
